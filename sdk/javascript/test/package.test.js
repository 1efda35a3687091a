// The package as a user gets it: packed, and installed in an empty folder.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { COINS, LAB, PACKAGE, run, scratchFolder, serve, TICKD } from './support/programs.js';
import { PATIENCE_MS } from './support/until.js';

const MANUAL = readFileSync(join(PACKAGE, '../../docs/web.md'), 'utf8');
const example = (language, word) => MANUAL.split(`\`\`\`${language}\n`).slice(1)
  .map((rest) => rest.split('```')[0]).find((code) => code.includes(word));

/** Each line marked as an error must be one, or tsc fails. */
const TYPED_USE = `
import { Client, ClosedError, Interpolator, Predictor, Screen, type Entity } from 'tickd-client';
import type { Game } from './arena.js';
import type { Game as Lab } from './lab.js';
import type { Game as Realm, Move, Receipt } from './realm.js';

const client = new Client<Game>('ws://localhost:7778', { name: 'ada' });
client.send('Move', { heading: 1, pace: 2 });
const wave: number | undefined = client.room?.wave;
const hpOf = (entity: Entity<Game>): number => (entity.type === 'Player' ? entity.fields.hp : 0);
client.on('enter', (entity) => hpOf(entity) + (new Interpolator(client).position(entity)?.x ?? 0));
client.on('event', (event) => event.type === 'Chat' && event.fields.text.length);
new Predictor(client, { avatar: 'Player', input: 'Move', step: (player, move) => { player.heading = move.heading; } });
client.connect().catch((error) => error instanceof ClosedError && error.code === 'full');
new Client<Lab>('').on('change', (entity) => entity.type === 'Avatar' && BigInt(entity.fields.echo.u64));
const screen = new Screen(client, { snapDistance: 3 });
screen.on('enter', (entity) => hpOf(entity) + screen.advance('Move', { heading: 1, pace: 2 }) + screen.advance());
new Client('').send('Anything', { at: new Client('').avatar?.fields.all });
const hero = new Client<Realm>('');
const receipt: Receipt | null = await hero.ask('Buy', { kind: 'potion' });
hero.ask('Take', {}).then((reply) => reply && 'done' in reply && reply.why_not.length);
new Client('').ask('Anything', {}, 7).then((reply) => reply?.all);

// @ts-expect-error
client.send('Jump', {});
// @ts-expect-error
client.send('Move', { heading: 1 });
// @ts-expect-error
client.send('Say', { text: 5 });
// @ts-expect-error
hero.ask('Buy', { kind: 5 });
// @ts-expect-error
const certain: Receipt = await hero.ask('Take', {});
// @ts-expect-error
const noEvent: Move | null = await hero.ask('Take', {});
// @ts-expect-error
client.on('enter', (entity) => entity.fields.hp);
// @ts-expect-error
client.on('event', (event) => event.type === 'Sound' && event.fields.noise === 'moo');
// @ts-expect-error
client.on('enter', (entity) => entity.type === 'Player' && entity.fields.bombs.length);
// @ts-expect-error
new Predictor(client, { avatar: 'Player', input: 'Move', step: (player, move) => move.text });
// @ts-expect-error
screen.advance('Move', { heading: 1 });
// @ts-expect-error
new Client('', { rooom: 'a' });
`;

test('the packed package', async (t) => {
  const cwd = scratchFolder();
  const [{ filename }] = JSON.parse((await run('npm', ['pack', '--json', '--pack-destination', cwd], {
    cwd: PACKAGE,
  })).stdout);
  writeFileSync(join(cwd, 'package.json'), '{"type": "module"}');
  await run('npm', ['install', '--offline', '--no-audit', `./${filename}`], { cwd });

  await t.test('plays the tutorial game with the code in the manual', async (inner) => {
    const code = example('js', 'Scored');
    assert.ok(code.trim().split('\n').length <= 17);
    writeFileSync(join(cwd, 'play.mjs'), code);
    const server = await serve(inner, { program: COINS, web: true, settings: ['seed=1'] });
    const webSocket = server.page.replace('http', 'ws');
    const outputs = await Promise.all([['play.mjs', server.tcp], ['--experimental-websocket', 'play.mjs', webSocket]]
      .map((flags) => run(process.execPath, flags, { cwd, timeout: PATIENCE_MS })));
    for (const { stdout } of outputs) assert.match(stdout, /^took a coin at tick \d+\n/);
  });

  await t.test('has types that accept right use and reject wrong use', async () => {
    for (const [game, program] of [['arena', TICKD], ['realm', TICKD], ['lab', LAB]]) {
      writeFileSync(join(cwd, `${game}.d.ts`), (await run(program, ['schema', '--game', game, '--typescript'])).stdout);
    }
    writeFileSync(join(cwd, 'use.ts'), TYPED_USE);
    writeFileSync(join(cwd, 'manual.ts'), example('ts', 'Client<Game>'));
    const flags = ['--strict', '--noEmit', '--module', 'nodenext', '--lib', 'es2022', 'use.ts', 'manual.ts'];
    const { stdout, code = 0 } = await run(join(PACKAGE, '../../node_modules/.bin/tsc'), flags, { cwd })
      .catch((failure) => failure);
    assert.deepEqual({ stdout, code }, { stdout: '', code: 0 });
  });
});
