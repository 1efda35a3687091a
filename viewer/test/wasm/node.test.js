// The stock games' real modules, in Node.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Client, Screen } from '../../../sdk/javascript/src/index.js';
import { scratchFolder, serve, throughProxy } from '../../../sdk/javascript/test/support/programs.js';
import { until } from '../../../sdk/javascript/test/support/until.js';

const CTF = 'game.name=ctf';
const IDLE = { way: { x: 0, y: 0 }, aim: { x: 0, y: 0 }, dash: false, fire: false, grenade: false };

async function play(t, address, screenOptions, clientOptions = { roomOptions: { practice: true } }) {
  const client = new Client(`tcp://${address}`, clientOptions);
  t.after(() => client.close());
  const screen = new Screen(client, screenOptions);
  const heard = { correction: [], misprediction: [], event: [], enter: [], leave: [] };
  for (const [name, values] of Object.entries(heard)) screen.on(name, (value) => values.push(value));
  await client.connect();
  const hold = (name, fields, done) => until(() => done(screen.advance(name, fields)));
  return { client, screen, heard, hold };
}

test('arena is predicted exactly along walls, before and after the server is killed', async (t) => {
  const server = await serve(t, { web: true, settings: ['game.title_seconds=3600', `data_dir=${scratchFolder()}`] });
  const { client, heard, hold } = await play(t, server.address, { module: `${server.page}step.wasm`, trace: true }, {});
  const run = async () => {
    for (const heading of [13, 150, 77]) {
      const wanted = heard.correction.length + 12;
      await hold('Move', { heading, pace: 251 }, () => heard.correction.length > wanted);
    }
  };
  await run();
  await server.stop();
  await until(() => client.status === 'reconnecting');
  await server.again();
  await run();
  assert.deepEqual([Math.max(...heard.correction), heard.misprediction], [0, []]);
});

test('a grenade is shown at once, and the server\'s takes its place', async (t) => {
  const server = await serve(t, { web: true, settings: [CTF] });
  const proxy = await throughProxy(t, server.address, '--delay 60');
  const { screen, heard, hold } = await play(t, proxy.address, { module: `${server.page}step.wasm` });
  await hold('Controls', IDLE, () => heard.correction.length > 0);
  await hold('Controls', { ...IDLE, aim: { x: 6, y: 1 }, grenade: true }, (sent) => sent > 0);
  const isGrenade = ({ type }) => type === 'Grenade';
  const grenade = [...screen.entities].find(isGrenade);
  assert.equal(grenade.id, 0);
  await hold('Controls', IDLE, () => heard.event.some(({ type }) => type === 'Blast') && !screen.entities.has(grenade));
  assert.notEqual(grenade.id, 0);
  assert.deepEqual([heard.enter.filter(isGrenade), heard.leave.filter(isGrenade)], [[grenade], [grenade]]);
});

test('a trace names the field that something other than the step changed', async (t) => {
  const server = await serve(t, { web: true, settings: [CTF] });
  const { client, heard, hold } = await play(t, server.address, { module: `${server.page}step.wasm`, trace: true }, {});
  const walking = { ...IDLE, way: { x: 0, y: 1 } };
  await hold('Controls', walking, () => heard.correction.length > 5);
  // A round begins with every soldier back at its post.
  client.send('Ready', {});
  await hold('Controls', walking, () => heard.misprediction.length > 0);
  assert.match(heard.misprediction[0].field, /^Soldier\.position\.[xy]$/);
  assert.notEqual(heard.misprediction[0].predicted, heard.misprediction[0].actual);
});

test('a module of another build, or none, leaves the player unpredicted', async (t) => {
  const ctf = await serve(t, { web: true, settings: [CTF] });
  const arena = await serve(t, { web: true });
  for (const [module, fault] of [[`${arena.page}step.wasm`, /not the module of this/], [`${ctf.page}no`, /404/]]) {
    const { screen, hold } = await play(t, ctf.address, { module });
    const upwards = { ...IDLE, way: { x: 0, y: -1 } };
    await hold('Controls', upwards, () => screen.predictionFault && screen.avatar.fields.position.y < 5);
    assert.match(screen.predictionFault, fault);
  }
});
