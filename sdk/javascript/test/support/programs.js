// Runs the real binaries on loopback. Whatever is started for a test `t` ends with it.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

import { Client } from '../../src/index.js';
import { until } from './until.js';

export const PACKAGE = resolve(import.meta.dirname, '../..');
export const BUILD = resolve(process.env.BUILD_DIR ?? join(PACKAGE, '../../build/release'));
export const TICKD = join(BUILD, 'tickd');
export const LAB = join(BUILD, 'tests/lab');
export const COINS = join(BUILD, 'tests/tutorial/coins');
const ANY_PORT = '127.0.0.1:0';

export const run = promisify(execFile);

// A test's hooks run in the order in which they were added, so one of those would remove a folder while its server
// still writes to it. Every program has stopped by the time this process exits.
const scratchFolders = [];
process.on('exit', () => {
  for (const folder of scratchFolders) rmSync(folder, { recursive: true, force: true });
});

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tickd-web-'));
  scratchFolders.push(folder);
  return folder;
}

/** Starts a program, and collects its lines of output and its log. */
export function start(t, program, flags, options) {
  const child = spawn(program, flags, options);
  const closed = once(child, 'close');
  const running = {
    child,
    closed,
    lines: [],
    log: '',
    stop(signal = 'SIGKILL') {
      child.kill(signal);
      return closed;
    },
  };
  createInterface(child.stdout).on('line', (line) => running.lines.push(line));
  child.stderr.on('data', (text) => running.log += text);
  t.after(() => running.stop());
  return running;
}

/** With `web` or `admin` true, that port is opened too. */
export async function serve(t, options = {}) {
  const { program = TICKD, command = ['serve'], settings = [], listen = ANY_PORT, web, admin } = options;
  const flags = [...command, '--listen', listen, '--workers', '1', ...settings.flatMap((text) => ['--set', text])];
  if (web) flags.push('--web', web === true ? ANY_PORT : web);
  if (admin) flags.push('--admin', ANY_PORT);
  const running = start(t, program, flags);
  const logged = async (pattern) => (await until(() => {
    if (running.child.exitCode !== null) throw new Error(running.log);
    return running.log.match(pattern);
  }))[1];
  const address = await logged(/; listening on (\S+)\s/);
  const page = web && await logged(/viewer and WebSocket on (\S+)\s/);
  return Object.assign(running, {
    address,
    tcp: `tcp://${address}`,
    page,
    adminPage: admin && await logged(/admin on (\S+)\s/),
    /** Starts it again on the same ports. */
    again: () => serve(t, { ...options, listen: address, web: web && new URL(page).host }),
  });
}

/** Puts `tickd proxy`, with these flags, before a server's port. */
export async function throughProxy(t, address, flags) {
  const running = start(t, TICKD, ['proxy', ANY_PORT, address, ...flags.split(' ')]);
  const [, listening] = await until(() => running.log.match(/listening on (\S+)\s/));
  return Object.assign(running, { address: listening });
}

export async function connect(t, address, options) {
  const client = new Client(address, options);
  t.after(() => client.close());
  await client.connect();
  return client;
}

/** Sends an input, and waits until the view shows its effect. */
export async function apply(client, name, fields) {
  const number = client.send(name, fields);
  await until(() => client.lastInput >= number);
}
