// The viewer that is embedded in the binary, in real Chromium.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { COINS, connect, run, scratchFolder, serve, start, TICKD } from '../../sdk/javascript/test/support/programs.js';
import { until } from '../../sdk/javascript/test/support/until.js';
import { field, NO_ENEMIES, shows, SPECTATORS, tickOn } from './support/looking.js';
import { open } from './support/pages.js';
import { underPrefix } from './support/prefix.js';

const TYPE_COLOUR = '79,214,232';
const WALL_COLOUR = '44,57,83';

const nextFrame = (page) => page.evaluate(() => new Promise((drawn) => {
  requestAnimationFrame(() => requestAnimationFrame(drawn));
}));

/** The middle of the pixels that have a colour, if any has. */
const spotOf = (page, colour) => page.evaluate((wanted) => {
  const canvas = document.querySelector('#world');
  const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  const [red, green, blue] = wanted.split(',').map(Number);
  let [x, y, count] = [0, 0, 0];
  for (let pixel = 0; pixel < data.length / 4; ++pixel) {
    if (data[4 * pixel] !== red || data[4 * pixel + 1] !== green || data[4 * pixel + 2] !== blue) continue;
    [x, y, count] = [x + pixel % canvas.width, y + Math.floor(pixel / canvas.width), count + 1];
  }
  return count > 0 ? { x: x / count, y: y / count } : undefined;
}, colour);

test('keys move the avatar, a TCP client sees the same, and the page resumes after a kill', async (t) => {
  const server = await serve(t, { web: true, settings: [NO_ENEMIES, SPECTATORS, `data_dir=${scratchFolder()}`] });
  const page = await open(t, `${server.page}?room=hall`);
  await shows(page, '#status', 'No room to watch');
  await page.fill('#name', 'ada');
  await page.keyboard.press('Enter');
  await shows(page, '#selected', 'Player (you)');
  const id = Number(await field(page, 'entity id'));
  const tcp = start(t, TICKD, ['client', server.address, '--json', '--room', 'hall', '--spectate']);
  const seenByTcp = () => JSON.parse(tcp.lines.at(-1) ?? '{}').entities?.find((entity) => entity.id === id);
  const { level } = await connect(t, server.tcp, { spectate: true, room: 'hall', level: true });
  await page.click('#follow');

  const walk = async (line) => {
    const from = (await until(seenByTcp)).position;
    const drawnAt = await until(() => spotOf(page, '255,255,255'));
    const [key, axis, sign] = [['d', 'x', 1], ['a', 'x', -1], ['s', 'y', 1], ['w', 'y', -1]].find(([, along, way]) =>
      Math.abs(level.slide(from, { x: 0, y: 0, [along]: way }, 0.4)[along] - from[along]) > 0.9);
    await page.keyboard.down(key);
    await until(() => (seenByTcp().position[axis] - from[axis]) * sign > 0.8);
    await page.keyboard.up(key);
    await nextFrame(page);
    // Inputs are applied in order, so once this line has come back the avatar has made its last step.
    await page.fill('#line', line);
    await page.keyboard.press('Enter');
    await shows(page, '#feed', line);
    await until(async () => {
      const shown = await field(page, 'position');
      const { x, y } = seenByTcp().position;
      return shown === `${x.toFixed(2)}, ${y.toFixed(2)}`;
    });
    await until(async () => ((await spotOf(page, '255,255,255'))?.[axis] - drawnAt[axis]) * sign > 5);
  };
  await walk('here');
  const stoppedAt = await field(page, 'position');

  await server.stop();
  await shows(page, '#notice', 'Reconnecting');
  await server.again();
  await shows(page, '#status', 'Playing');
  assert.deepEqual([Number(await field(page, 'entity id')), await field(page, 'position')], [id, stoppedAt]);
  await walk('there');
});

test('ctf is played with keys and the pointer, and its doors open on the screen', async (t) => {
  const server = await serve(t, { web: true, settings: ['game.name=ctf'] });
  const page = await open(t, `${server.page}?play&name=ada&room=match`);
  await shows(page, '#selected', 'Soldier (you)');
  // With every seat taken no bot plays, so nothing happens but what the page does.
  const others = [];
  for (let seat = 1; seat < 8; ++seat) others.push(await connect(t, server.tcp, { room: 'match', level: true }));
  const mate = others[1];
  const events = [];
  mate.on('event', (event) => events.push(event));
  const ada = () => [...mate.entities.values()].find(({ fields }) => fields.name === 'ada')?.fields;
  for (const other of others) other.send('Ready', {});
  await page.keyboard.press('r');
  await until(() => mate.scene === 'round' && mate.level.wallAt(8.5, 9.5));

  await page.mouse.click(500, 300);
  await until(() => events.some(({ type, fields }) => type === 'Shot' && fields.to.x > fields.from.x));
  await page.keyboard.press('g');
  await until(() => ada().grenades === 1);

  await page.click('#fit');
  const walls = [];
  mate.on('walls', (change) => walls.push(change));
  // A grenade and the ripple of its blast hide some of the walls, so this waits until both have gone.
  const blast = await until(() => events.find(({ type }) => type === 'Blast'));
  await until(async () => await tickOn(page) > blast.tick + 90);
  await nextFrame(page);
  const wallsDrawnAt = await spotOf(page, WALL_COLOUR);
  await page.keyboard.down('d');
  await until(() => ada().position.x > 5.5);
  await page.keyboard.up('d');
  // The door is on the left, so the middle of the walls moves right when it opens, by 0.8 pixels.
  const drawnMoved = async () => (await spotOf(page, WALL_COLOUR)).x > wallsDrawnAt.x + 0.4;
  const walk = (way) => mate.send('Controls', { way, aim: way, dash: false, fire: false, grenade: false });
  walk({ x: 1, y: 0.6 });
  await until(() => walls.length > 0);
  walk({ x: 0, y: 0 });
  await until(() => !mate.level.wallAt(8.5, 9.5));
  assert.deepEqual(walls[0].runs, [{ first: 10 * 40 + 8, count: 1, wall: false }]);
  await until(drawnMoved);
});

test('hostile names, rooms and chat stay text', async (t) => {
  const [name, room, text] = ['<img src=x onerror=alert(1)>', '<i>room</i>', '</li><script>alert(1)</script>&amp;'];
  const server = await serve(t, { web: true, settings: [NO_ENEMIES] });
  const page = await open(t, `${server.page}?${new URLSearchParams({ play: '', name, room })}`);
  await shows(page, '#selected', 'Player (you)');
  await page.keyboard.press('Enter');
  await page.keyboard.type(text);
  await page.keyboard.press('Enter');
  await shows(page, '#feed li', text);
  assert.deepEqual(await page.locator('#feed bdi').allTextContents(), [name, text]);
  assert.deepEqual([await field(page, 'name'), await page.textContent('#room')], [name, room]);
  assert.equal(await page.locator('main img, aside img, body script, i').count(), 0);
  await page.click('#chat');
  assert.equal(await page.isVisible('#feed'), false);
});

test('a refusal is shown with its reason, and a token gets past it', async (t) => {
  const key = join(scratchFolder(), 'secret');
  writeFileSync(key, 'k'.repeat(40));
  const settings = ['access.token_algorithm=HS256', `access.token_key_file=${key}`];
  const server = await serve(t, { web: true, settings });
  const page = await open(t, `${server.page}?play`);
  await shows(page, '#notice-title', 'Refused');
  assert.match(await page.textContent('#notice-text'), /token/);
  await page.fill('#token', (await run(TICKD, ['token', '--key-file', key, '--name', 'vip'])).stdout.trim());
  await page.click('text=Try again');
  await shows(page, '#status', 'Playing');
  assert.equal(await field(page, 'name'), 'vip');
});

test('a game that it has never heard of is drawn, panned, zoomed, inspected and plotted', async (t) => {
  const server = await serve(t, { program: COINS, web: true, settings: [SPECTATORS, 'seed=1'] });
  const runner = await connect(t, server.tcp);
  const page = await open(t, server.page);
  await shows(page, '#legend', 'Coin20');
  await shows(page, '#guide', 'no keys');
  const canvas = await page.locator('#world').boundingBox();
  const fitted = await until(() => spotOf(page, TYPE_COLOUR));
  const movesTo = (x) => until(async () => Math.abs((await spotOf(page, TYPE_COLOUR)).x - x) < 4);

  await page.mouse.move(canvas.x + fitted.x, canvas.y + fitted.y);
  await page.mouse.down();
  await page.mouse.move(canvas.x + fitted.x + 50, canvas.y + fitted.y);
  await page.mouse.up();
  await movesTo(fitted.x + 50);
  await page.click('#zoom-in');
  await movesTo(fitted.x + 75);
  await page.mouse.click(canvas.x + fitted.x + 75, canvas.y + (await spotOf(page, TYPE_COLOUR)).y);
  await shows(page, '#selected', 'Runner');
  assert.equal(Number(await field(page, 'entity id')), runner.avatar.id);
  assert.equal(await field(page, 'position'), '20.00, 20.00');
  await shows(page, '#tick-time', /[1-9].* [µm]s/);
  await shows(page, '#bandwidth', /[1-9].* k?B\/s/);
});

test('a served replay is shown to its end', async (t) => {
  const journal = join(scratchFolder(), 'match.tickd');
  await run(TICKD, ['sim', '--ticks', '150', '--bots', '3', '--set', 'game.title_seconds=0.1', '--record', journal]);
  const page = await open(t, (await serve(t, { command: ['replay', journal, '--serve'], web: true })).page);
  await shows(page, '#notice-title', 'Finished');
  assert.equal(await page.isVisible('#offers'), false);
  assert.match(await page.textContent('#legend'), /Player3/);
  assert.equal(await page.textContent('#scene'), 'game/wave');
  assert.ok(await tickOn(page) >= 147);
});

test('the admin page lists rooms, and pauses, steps and resumes one', async (t) => {
  const room = 'a/b <i>?';
  const server = await serve(t, { web: true, admin: true, settings: [SPECTATORS] });
  await connect(t, server.tcp, { room: 'other' });
  const client = await connect(t, server.tcp, { room });
  const page = await open(t, server.adminPage);
  const row = page.locator('#rooms li', { hasText: room });
  await row.getByText(room).click();
  await shows(page, '#room', room);
  assert.equal(await page.locator('#rooms li').count(), 2);

  await row.getByText('Pause').click();
  await shows(page, '#status', 'Paused');
  await until(() => client.paused);
  const { tick } = client;
  await row.getByText('Step').click();
  await until(async () => await tickOn(page) === tick + 1 && client.tick === tick + 1);
  await row.getByText('Resume').click();
  await shows(page, '#status', 'Watching');
  assert.ok(await tickOn(page) > tick + 1);
});

test('the admin page asks for its token, and says when it is wrong or the server has no web port', async (t) => {
  const [file, token] = [join(scratchFolder(), 'token'), 't'.repeat(40)];
  writeFileSync(file, token);
  const server = await serve(t, { admin: true, settings: [`access.admin_token_file=${file}`] });
  await connect(t, server.tcp, { room: 'vault' });
  const page = await open(t, server.adminPage);
  await shows(page, '#notice', '--web');
  await shows(page, '#admin-note', /token/i);
  for (const wrong of ['w'.repeat(40), '合言葉']) {
    await page.fill('#admin-token', wrong);
    await page.click('text=Unlock');
    await shows(page, '#admin-fault', 'That token is wrong.');
  }
  await page.fill('#admin-token', token);
  await page.click('text=Unlock');
  await shows(page, '#rooms', 'vault');
  assert.equal(await page.locator('#admin-login:visible, #admin-fault:visible').count(), 0);
});

for (const path of ['', 'viewer/index.html']) {
  test(`under a proxy's prefix, the page at /${path} plays and asks for nothing outside it`, async (t) => {
    const server = await serve(t, { web: true, settings: [NO_ENEMIES] });
    const site = await underPrefix(t, '/game/', server.page);
    const page = await open(t, `${site.page}${path}?play`);
    await shows(page, '#status', 'Playing');
    assert.deepEqual(site.strayed, []);
  });
}

test('under a proxy\'s prefix, the admin page pauses a room', async (t) => {
  const server = await serve(t, { admin: true });
  const client = await connect(t, server.tcp);
  const site = await underPrefix(t, '/ops/', server.adminPage);
  const page = await open(t, site.page);
  await page.locator('#rooms li').getByText('Pause').click();
  await until(() => client.paused);
  assert.deepEqual(site.strayed, []);
});

test('a page can import the client from /src/', async (t) => {
  const server = await serve(t, { web: true });
  const page = await open(t, server.page);
  const name = await page.evaluate(async () => {
    const { Client } = await import('/src/index.js');
    const client = new Client(`ws://${location.host}`, { name: 'ada' });
    await client.connect();
    return client.avatar.fields.name;
  });
  assert.equal(name, 'ada');
});
