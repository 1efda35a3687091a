import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';

import { FrameSplitter, Kind } from '../src/frames.js';
import { helloFrame, readClose, schemaFrame } from '../src/handshake.js';
import { Client } from '../src/index.js';
import { apply, connect, LAB, run, scratchFolder, serve } from './support/programs.js';
import { proxy } from './support/proxy.js';
import { until } from './support/until.js';

test('entities enter, change and leave, and events arrive', async (t) => {
  const server = await serve(t, { program: LAB, settings: ['replication.checksum_interval=1'] });
  const ada = await connect(t, server.tcp, { name: 'ada' });
  const heard = [];
  for (const name of ['enter', 'change', 'leave']) ada.on(name, ({ fields }) => heard.push([name, fields.speed]));
  ada.on('event', ({ type, fields }) => heard.push([type, fields.speed]));
  ada.on('update', () => heard.push('a listener that was removed'))();

  const bob = await connect(t, server.tcp, { name: 'bob', room: ada.roomName });
  const seen = await until(() => ada.entities.get(bob.avatar.id));
  assert.deepEqual(['secret' in seen.fields, 'secret' in bob.avatar.fields], [false, true]);
  await apply(bob, 'Move', { speed: 7, bias: 0 });
  await bob.close();
  await until(() => ada.room.leaves === 1 && heard.length >= 4);

  assert.deepEqual(heard, [['enter', 0], ['Moved', 7], ['change', 7], ['leave', 7]]);
  assert.equal(ada.room.drops, 0);
  assert.ok(ada.stats.checksumsVerified > 0);
  assert.throws(() => bob.send('Count', { number: 1 }), { code: 'left' });
});

test('inputs are applied once and in order across cuts and a killed server', async (t) => {
  const server = await serve(t, { program: LAB, settings: [`data_dir=${scratchFolder()}`] });
  const tap = await proxy(t, server.address, { delayMs: 5 });
  const client = await connect(t, tap.tcp);
  const { avatar } = client;
  const heard = [];
  client.on('status', (status) => heard.push(status));
  for (const name of ['enter', 'leave']) client.on(name, () => heard.push(name));
  let number = 0;
  const count = () => Array.from({ length: 10 }, () => client.send('Count', { number: ++number }));

  for (const breakLink of [tap.cut, tap.cut, () => server.stop().then(server.again)]) {
    count();
    await until(() => client.lastInput > number - 10);
    count();
    const broken = breakLink();
    await until(() => client.status === 'reconnecting');
    assert.equal(client.keepingUp, false);
    count();
    await broken;
    await until(() => client.lastInput === number);
  }
  assert.equal(client.avatar, avatar);
  assert.deepEqual([avatar.fields.counted, avatar.fields.miscounted], [90, 0]);
  assert.deepEqual(heard, Array(3).fill(['reconnecting', 'playing']).flat());
});

test('a saved seat gets its avatar back in a full room, and its inputs carry on', async (t) => {
  const server = await serve(t, { program: LAB, settings: ['rooms.seats=1'] });
  const tap = await proxy(t, server.address);
  const before = await connect(t, tap.tcp, { room: 'a:\u00e9', reconnect: false });
  for (const number of [1, 2, 3]) await apply(before, 'Count', { number });
  tap.cut();
  await until(() => before.status === 'closed');
  await assert.rejects(connect(t, server.tcp, { room: before.roomName, seat: null }), { code: 'full' });

  const after = await connect(t, tap.tcp, { seat: before.seat });
  assert.deepEqual([after.avatar.id, after.roomName, after.lastInput], [before.avatar.id, before.roomName, 0]);
  assert.equal(after.send('Count', { number: 4 }), 1);
  tap.cut();
  await apply(after, 'Count', { number: 5 });
  assert.deepEqual([after.avatar.fields.counted, after.avatar.fields.miscounted], [5, 0]);

  const { seat } = after;
  await after.close();
  assert.equal(after.seat, undefined);
  await assert.rejects(connect(t, server.tcp, { seat }), { code: 'not_found' });
});

test('the server can read the layout that a resume claims for an input, and names a difference', async (t) => {
  const labMove = JSON.parse((await run(LAB, ['schema'])).stdout).inputs.find(({ name }) => name === 'Move');
  const socket = createConnection(new URL((await serve(t)).tcp).port, '127.0.0.1');
  t.after(() => socket.destroy());
  const hello = { room: '', name: '', spectate: false, token: '', roomOptions: '', resumeToken: new Uint8Array() };
  socket.write(helloFrame(hello, undefined, [labMove]));
  const splitter = new FrameSplitter();
  let refusal;
  socket.on('data', (bytes) => {
    for (const { kind, payload } of splitter.feed(bytes)) {
      if (kind === Kind.schemaRequest) socket.write(schemaFrame([labMove]));
      if (kind === Kind.close) refusal = readClose(payload).closed;
    }
  });
  assert.equal((await until(() => refusal)).code, 'mismatch');
  assert.match(refusal.message, /Move\./);
});

test('a refusal has the code and the reason, and is final', async (t) => {
  const server = await serve(t, { program: LAB });
  await assert.rejects(connect(t, server.tcp, { name: 'banned' }), { code: 'kicked', message: /you are banned/ });
  await assert.rejects(connect(t, server.tcp, { spectate: true }), { name: 'ClosedError', code: 'unauthorised' });
  const client = await connect(t, server.tcp);
  client.send('Order', { deed: 'finish' });
  await until(() => client.status === 'closed');
  assert.equal(client.closeReason.code, 'room_finished');
  await server.stop();
  await assert.rejects(connect(t, server.tcp), { code: 'lost', message: /^cannot join tcp:.*ECONNREFUSED/ });
});

test('mistakes in the address and the options are named', async () => {
  const address = 'tcp://127.0.0.1:1';
  assert.throws(() => new Client('127.0.0.1:7777'), /expected an address such as ws:/);
  assert.throws(() => new Client(address, { rooom: 'a' }), /unknown option "rooom"/);
  assert.throws(() => new Client(address, { pingIntervalMs: 0 }), /pingIntervalMs: expected 1 to/);
  assert.throws(() => new Client(address, { reconnectTimeoutMs: -1 }), /reconnectTimeoutMs: expected 1 to/);
  assert.throws(() => new Client(address, { seat: 'hall' }), /seat: expected the text/);
  assert.throws(() => new Client(address, { seat: '00:hall', spectate: true }), /a spectator has no seat/);
  assert.throws(() => new Client(address).on('move', assert.fail), /cannot listen for "move"/);
  assert.throws(() => new Client(address).send('Move', {}), /wait for connect/);
  await assert.rejects(new Client(address, { name: 'é'.repeat(17) }).connect(), /name: the text takes 34 bytes/);
});

test('TLS checks the certificate', async (t) => {
  const folder = scratchFolder();
  const [key, certificate] = [join(folder, 'key.pem'), join(folder, 'certificate.pem')];
  await run('openssl', [
    'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=test',
    '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', certificate,
  ]);
  const settings = [`access.tls_certificate_file=${certificate}`, `access.tls_key_file=${key}`];
  const address = `tls://${(await serve(t, { settings })).address}`;
  await assert.rejects(connect(t, address), { code: 'bad_data', message: /self-signed/ });
  const client = await connect(t, address, { name: 'ada', tls: { ca: readFileSync(certificate) } });
  assert.equal(client.avatar.fields.name, 'ada');
});
