// Prediction in real Chromium, through `tickd proxy`.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

import {
  BUILD, PACKAGE, run, scratchFolder, serve, throughProxy,
} from '../../../sdk/javascript/test/support/programs.js';
import { marksman, SHAKY_LINK } from '../support/marksman.js';
import { open } from '../support/pages.js';

const ROOT = join(PACKAGE, '../..');
const MANUAL = readFileSync(join(ROOT, 'docs/prediction.md'), 'utf8');
const examples = (language) => MANUAL.split(`\`\`\`${language}\n`).slice(1).map((rest) => rest.split('```')[0]);

/** Presses a key between two frames. Returns how far the pixels of one colour have moved in the second, across. */
const moveInNextFrame = (page, colour, keys) => page.evaluate(async ([wanted, pressed]) => {
  const canvas = document.querySelector('canvas');
  const meanXInNextFrame = async () => {
    await new Promise(requestAnimationFrame);
    const pixels = new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    const xs = [];
    pixels.forEach((pixel, index) => pixel === wanted && xs.push(index % canvas.width));
    return xs.reduce((sum, x) => sum + x) / xs.length;
  };
  const start = await meanXInNextFrame();
  for (const key of pressed) dispatchEvent(new KeyboardEvent('keydown', key));
  return await meanXInNextFrame() - start;
}, [colour, keys]);

test('the viewer answers a key of ctf in the next frame', async (t) => {
  const server = await serve(t, { web: true, settings: ['game.name=ctf'] });
  const proxy = await throughProxy(t, new URL(server.page).host, '--delay 200');
  const page = await open(t, `http://${proxy.address}/?play`);
  await page.locator('#place', { hasText: '· predicted' }).waitFor();
  await page.waitForFunction((tick) => Number(document.querySelector('#tick').textContent) > tick + 60,
    Number(await page.textContent('#tick')));
  await page.click('#follow');
  await page.evaluate(() => document.activeElement.blur());
  assert.ok(await moveInNextFrame(page, 0xffffffff, [{ code: 'KeyD' }, { code: 'Space' }]) > 2);
});

test('on a shaky link, a marksman is predicted exactly, and each shot is shown once', async (t) => {
  const server = await serve(t, { web: true, settings: ['game.name=ctf'] });
  const proxy = await throughProxy(t, new URL(server.page).host, SHAKY_LINK);
  const page = await open(t, `${server.page}viewer.json`);
  const found = await page.evaluate(marksman, { address: proxy.address, updates: 150 });
  assert.equal(found.fault, '');
  assert.equal(Math.max(...found.errors), 0);
  assert.ok(found.shots > 10 && found.hits > found.shots / 2, JSON.stringify(found));
  assert.equal(found.predictedShots, found.shots);
});

async function buildPredictedTutorial(folder) {
  const [source, build, prefix] = ['coins', 'build', 'kit'].map((name) => join(folder, name));
  await run('cmake', ['--install', BUILD, '--prefix', prefix]);
  cpSync(join(ROOT, 'examples/tutorial'), source, { recursive: true });
  writeFileSync(join(folder, 'steps.diff'), examples('diff').join(''));
  await run('patch', ['--directory', source, '--input', join(folder, 'steps.diff')]);
  const definitions = [`-DCMAKE_PREFIX_PATH=${prefix}`, `-DTICKD_EMXX=${process.env.EMXX}`];
  await run('cmake', ['-S', source, '-B', build, ...definitions]);
  await run('cmake', ['--build', build, '--parallel', String(availableParallelism())]);
  await run(join(build, 'coins_test'));
  return join(build, 'coins');
}

/** Serves the manual's page from a host of its own, as a game's would be. */
async function servePage(t) {
  const html = `<canvas width=400 height=400></canvas>
    <script type=importmap>{"imports": {"tickd-client": "/index.js"}}</script>
    <script type=module>${examples('js')[0]}</script>`;
  const site = createServer(({ url }, response) => {
    const isScript = /^\/\w+\.js$/.test(url);
    response.setHeader('Content-Type', isScript ? 'text/javascript' : 'text/html');
    response.end(isScript ? readFileSync(join(PACKAGE, 'src', url)) : html);
  });
  await once(site.listen(0, '127.0.0.1'), 'listening');
  t.after(() => site.close().closeAllConnections());
  return `http://127.0.0.1:${site.address().port}/`;
}

test('the manual takes the tutorial\'s game from laggy to predicted', async (t) => {
  const server = await serve(t, { program: await buildPredictedTutorial(scratchFolder()), web: true });
  const proxy = await throughProxy(t, new URL(server.page).host, '--delay 200');
  const page = await open(t, `${await servePage(t)}#${proxy.address}`);
  await page.waitForFunction(() => document.title === 'predicted');
  assert.ok(await moveInNextFrame(page, 0xffff0000, [{ key: 'd' }]) > 0.4);
});
