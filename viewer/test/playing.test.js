// Playing the stock games, with keys and on a phone.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { connect, scratchFolder, serve } from '../../sdk/javascript/test/support/programs.js';
import { until } from '../../sdk/javascript/test/support/until.js';
import { field, NO_ENEMIES, shows, SPECTATORS } from './support/looking.js';
import { open, PHONE } from './support/pages.js';

function eventsOf(client) {
  const events = [];
  client.on('event', ({ fields }) => events.push(fields));
  return events;
}

async function middleOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

test('a newcomer is told the goal, keys outlast a toolbar click, and quick chat lines all arrive', async (t) => {
  const server = await serve(t, { web: true, settings: [NO_ENEMIES, SPECTATORS] });
  const page = await open(t, `${server.page}?play&name=ada`);
  await shows(page, '#guide', 'waves of skeletons');
  const events = eventsOf(await connect(t, server.tcp, { spectate: true }));

  await page.click('#follow');
  await page.keyboard.press('Space');
  await until(() => events.some(({ noise }) => noise === 'swing'));
  await page.locator('#guide').waitFor({ state: 'hidden' });
  await page.click('#help');
  await page.keyboard.press('Enter');
  await shows(page, '#audience', 'players near you');
  assert.equal(await page.getAttribute('#follow', 'aria-pressed'), 'false');
  assert.equal(await page.isVisible('#guide'), true);

  await page.keyboard.insertText('あ'.repeat(41));
  await shows(page, '#line-fault', 'Too long by 1 character');
  await page.keyboard.press('Enter');
  assert.equal(await page.inputValue('#line'), 'あ'.repeat(41));

  // Both lines go in one task, so they are within a second however slow the machine is.
  const waiting = await page.evaluate(() => {
    const box = document.querySelector('#line');
    for (const line of ['one', '<b>two</b>']) {
      box.value = line;
      box.dispatchEvent(new Event('input'));
      box.form.requestSubmit();
    }
    return document.querySelector('#unsent').textContent;
  });
  assert.match(waiting, /<b>two<\/b>/);
  await shows(page, '#feed', 'two');
  assert.deepEqual(await page.locator('#feed bdi:last-child').allTextContents(), ['one', '<b>two</b>']);
  assert.equal(await page.textContent('#unsent'), '');
});

test('on a phone, one thumb moves while the other strikes', async (t) => {
  const server = await serve(t, { web: true, settings: [NO_ENEMIES, SPECTATORS] });
  const page = await open(t, `${server.page}?name=ada`, PHONE);
  await page.tap('#play');
  await shows(page, '#hud', /Health100 \/ 100Score0/);
  const watcher = await connect(t, server.tcp, { spectate: true, level: true });
  const events = eventsOf(watcher);
  const ada = await until(() => [...watcher.entities.values()].find(({ type }) => type === 'Player'));
  const from = { ...ada.fields.position };
  const way = [{ x: 1, y: 0 }, { x: -1, y: 0 }, { x: 0, y: 1 }, { x: 0, y: -1 }]
    .find(({ x, y }) => !watcher.level.wallAt(from.x + x, from.y + y));

  const screen = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) => screen.send('Input.dispatchTouchEvent', { type, touchPoints });
  const stick = await middleOf(page.locator('#stick'));
  const thumb = { id: 0, x: stick.x + 50 * way.x, y: stick.y + 50 * way.y };
  await touch('touchStart', { id: 0, ...stick });
  await touch('touchMove', thumb);
  await until(() => (ada.fields.position.x - from.x) * way.x + (ada.fields.position.y - from.y) * way.y > 0.5);
  await touch('touchStart', thumb, { id: 1, ...await middleOf(page.getByRole('button', { name: 'strike' })) });
  await until(() => events.some(({ noise }) => noise === 'swing'));
  await touch('touchEnd');
  await until(async () => {
    const knob = await middleOf(page.locator('#knob'));
    return Math.hypot(knob.x - stick.x, knob.y - stick.y) < 1;
  });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
});

test('health stays on screen while something else is inspected, and dying is told', async (t) => {
  const archetypes = join(scratchFolder(), 'deadly.json');
  writeFileSync(archetypes, JSON.stringify({ enemies: { weak: { damage: 100, speed: 8, sight: 64, scent: 512 } } }));
  const settings = [`archetypes=${archetypes}`, 'game.title_seconds=0.1', 'game.skeletons=100'];
  const page = await open(t, `${(await serve(t, { web: true, settings })).page}?play`);
  await shows(page, '#selected', 'Player (you)');
  await page.click('#legend >> text=Scoreboard');
  await shows(page, '#selected', 'Scoreboard');
  await shows(page, '#death', 'You died.');
  await shows(page, '#hud', /Health0 \/ 100Score0/);
  assert.equal(await page.isVisible('#touch'), false);
});

test('in realm, keys move, attack and take, chat waits for a guild, and the form shows a reply', async (t) => {
  const server = await serve(t, { web: true, settings: ['game.name=realm'] });
  const page = await open(t, `${server.page}?play&name=ada&room=field`);
  await shows(page, '#hud', 'Gold100Bag0');
  await page.keyboard.press('e');
  await shows(page, '#feed', 'there is nothing here');

  // A wolf stands in the hero's row. The hero steps towards it, and back if a step goes too far, until it is looted.
  const wolfX = 7.5;
  const heroX = async () => parseFloat(await field(page, 'position'));
  await until(async () => {
    const from = await heroX();
    const key = from < wolfX ? 'd' : 'a';
    await page.keyboard.down(key);
    await until(async () => await heroX() !== from);
    await page.keyboard.up(key);
    await page.keyboard.press('Space');
    await page.keyboard.press('e');
    return !(await page.textContent('#hud')).endsWith('Bag0');
  });

  await page.fill('#line', 'hello');
  await page.keyboard.press('Enter');
  await shows(page, '#line-fault', 'no guild');
  await page.selectOption('#input-name', 'JoinGuild');
  await page.getByRole('textbox', { name: 'guild' }).fill('owls');
  await page.click('#send');
  await shows(page, '#input-outcome', 'JoinGuild was applied');
  await page.press('#line', 'Enter');
  await shows(page, '#feed', 'hello');

  await page.selectOption('#input-name', 'Buy');
  await page.getByRole('textbox', { name: 'kind' }).fill('potion');
  await page.click('#send');
  await shows(page, '#input-reply', 'donefalsewhy_notit is not sold here');
});
