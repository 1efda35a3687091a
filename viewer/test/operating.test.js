// What the page has on the admin port: a replay's timeline, histories, commands, and any room for the admin token.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { connect, run, scratchFolder, serve, TICKD } from '../../sdk/javascript/test/support/programs.js';
import { until } from '../../sdk/javascript/test/support/until.js';
import { field, shows, tickOn } from './support/looking.js';
import { open } from './support/pages.js';

const TICKS = 1500;

async function openReplay(t) {
  const file = join(scratchFolder(), 'match.tickd');
  await run(TICKD, [...`sim --game ctf --scenario match --bots 2 --ticks ${TICKS} --record`.split(' '), file]);
  const server = await serve(t, { command: ['replay', file, '--view'], web: true, admin: true });
  const page = await open(t, server.adminPage);
  await shows(page, '#elapsed', '0:00 / 0:25');
  await shows(page, '#status', 'Paused');
  const reaches = (tick) => until(async () => await tickOn(page) === tick);
  const seek = async (tick) => {
    await page.fill('#seek', String(tick));
    await reaches(tick);
  };
  return { file, page, reaches, seek };
}

test('a replay seeks, steps both ways, changes speed, and waits at its end', async (t) => {
  const { file, page, reaches, seek } = await openReplay(t);
  await seek(1300);
  await seek(700);
  await page.click('#back');
  await reaches(699);
  for (let presses = 0; presses < 3; ++presses) await page.keyboard.press('ArrowRight');
  await reaches(702);
  const { entities } = JSON.parse((await run(TICKD, ['replay', file, '--tick', '702', '--dump'])).stdout);
  await page.click('#legend >> text=Soldier');
  await shows(page, '#selected', 'Soldier');
  const id = Number(await field(page, 'entity id'));
  const [x] = (await field(page, 'position')).split(',').map(Number);
  assert.ok(Math.abs(x - entities.find((entity) => entity.id === id).fields.position.x) < 0.02);

  await page.selectOption('#speed', '16');
  await page.click('#run');
  await reaches(TICKS);
  await shows(page, '#run', 'Play');
  await page.locator('#markers .joined').first().click();
  await reaches(1);
});

test('a replay shows what one player saw, and why a field changed', async (t) => {
  const { page, seek } = await openReplay(t);
  await seek(30);
  const soldiers = async () => Number(await page.textContent('#legend button:has-text("Soldier") .number'));
  await until(async () => await soldiers() === 8);
  await page.selectOption('#seen-by', '1');
  await until(async () => await soldiers() === 4);
  await shows(page, '#selected', 'Soldier (you)');

  await seek(1000);
  await page.click('#fields dt:text-is("position")');
  await shows(page, '#history-field', 'position');
  await shows(page, '#changes small', 'step');
  const latest = page.locator('#changes .when').nth(1);
  const tick = Number(await latest.textContent());
  await latest.click();
  await until(async () => await tickOn(page) === tick);
});

test('the admin token alone watches a room, sends it a command, and follows a field', async (t) => {
  const [tokenFile, keyFile] = ['token', 'key'].map((name) => join(scratchFolder(), name));
  writeFileSync(tokenFile, 't'.repeat(40));
  writeFileSync(keyFile, 'k'.repeat(40));
  const settings = ['game.name=realm', `access.admin_token_file=${tokenFile}`, 'access.token_algorithm=HS256',
    `access.token_key_file=${keyFile}`];
  const server = await serve(t, { web: true, admin: true, settings });
  const token = (await run(TICKD, ['token', '--key-file', keyFile, '--name', 'ada'])).stdout.trim();
  const ada = await connect(t, server.tcp, { room: 'town', token });
  const page = await open(t, `${server.adminPage}?room=town`);
  await page.fill('#admin-token', 't'.repeat(40));
  await page.click('text=Unlock');
  await shows(page, '#status', 'Watching');

  await page.selectOption('#command-name', 'Gift');
  await page.fill('#command-fields input[aria-label="player"]', 'ada');
  await page.fill('#command-fields input[aria-label="kind"]', 'sword');
  await page.click('#send-command');
  await shows(page, '#command-reply', 'true');
  await until(() => ada.avatar.fields.character.bag.length === 1);

  await page.click('#legend >> text=Hero');
  await page.click('#fields dt:text-is("position")');
  await until(async () => await page.locator('#changes li').count() === 1);
  ada.send('Move', { way: { x: 1, y: 0 } });
  await until(async () => await page.locator('#changes li').count() > 3);
});

test('the page lists a cluster, moves a room, and a player in another page follows it', async (t) => {
  const postgres = spawn('python3', ['-B', join(import.meta.dirname, '../../tests/support/postgres.py')]);
  t.after(() => postgres.stdin.end());
  const store = String(await once(postgres.stdout, 'data')).trim();
  const start = () => serve(t, {
    web: true, admin: true, settings: ['game.name=realm', `store=${store}`, `data_dir=${scratchFolder()}`],
  });
  const [first, second] = [await start(), await start()];
  const player = await open(t, `${second.page}?play&room=town&name=ada`);
  await shows(player, '#status', 'Playing');
  const page = await open(t, `${second.adminPage}?room=town`);
  await shows(page, '#server-count', '2 of 2 up');
  await shows(page, '#legend', 'Hero1');
  const row = page.locator('#rooms li', { hasText: 'town' });
  await row.getByText(`on ${first.address}`).waitFor();

  await row.getByText('Move').click();
  await row.getByText(`on ${second.address}`).waitFor();
  await until(() => second.log.includes('is taken over'));
  const tick = await tickOn(player);
  await until(async () => await tickOn(player) > tick + 30);
  await shows(player, '#status', 'Playing');
});
