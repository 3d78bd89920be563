import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { MusterError, t } from '@muster/values';
import { expect, onTestFinished, test } from 'vitest';
import { signalChild } from '../../../test/support/signals.ts';
import { connectLocal, encode, isNobodyListening, listenLocal, method, responderFor } from '../src/index.ts';
import { headerOf } from '../src/local-framing.ts';
import { LOCAL_LIMITS } from '../src/local-peers.ts';

const table = {
  echo: method(t.record({ text: t.string }), t.string),
  fail: method(t.record({ expected: t.boolean }), t.any),
  wait: method(t.record({}), t.any),
  fill: method(t.record({ bytes: t.int }), t.bytes),
  nest: method(t.record({ depth: t.int }), t.any),
};
const nested = (depth) => (depth === 0 ? 0 : [nested(depth - 1)]);

function socketPath(...folders) {
  const root = mkdtempSync(join(tmpdir(), 'muster-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return join(root, ...folders, 'muster/test.sock');
}

async function serve(path = socketPath(), options = {}) {
  const [faults, waiting, filled] = [[], [], []];
  const handlers = {
    echo: ({ text }) => text,
    fail({ expected }) {
      throw expected ? new MusterError('NO_MATCH', 'Nobody') : new TypeError('A bug');
    },
    wait(_params, closed) {
      waiting.push(closed);
      return once(closed, 'abort').then(() => null);
    },
    nest: ({ depth }) => nested(depth),
    fill({ bytes }) {
      filled.push(bytes);
      return Buffer.alloc(bytes);
    },
  };
  const server = await listenLocal(
    path,
    responderFor({ table, handlers, onFault: (_error, name) => faults.push(name) }),
    options,
  );
  onTestFinished(() => server.close());
  return { path, server, faults, waiting, filled, client: await connectLocal(path, table) };
}

test('answers find their calls, past one that waits', async () => {
  const { client } = await serve();
  client.call('wait', {}).catch(() => {});
  const texts = ['', 'x'.repeat(3_000_000), ...Array.from({ length: 200 }, (_, index) => `${index}`)];
  expect(await Promise.all(texts.map((text) => client.call('echo', { text })))).toEqual(texts);
});

/** Sends the requests at once, and reads nothing until it is resumed. */
function deafClient(path, count, method, params) {
  const socket = connect(path).pause();
  onTestFinished(() => void socket.destroy());
  const requests = Array.from({ length: count }, (_, index) => encode({ id: index + 1, method, params }));
  socket.on('error', () => {}).write(Buffer.concat(requests.flatMap((request) => [headerOf(request), request])));
  return socket;
}

test('requests are taken no faster than their answers are read', async () => {
  const { path, client, filled } = await serve();
  const deaf = deafClient(path, 20, 'fill', { bytes: 2_000_000 });
  await expect.poll(() => filled.length).toBeGreaterThan(0);
  for (let count = 0; count < 30; count++) await client.call('echo', { text: '' });
  expect(filled).toHaveLength(1);
  deaf.resume();
  await expect.poll(() => deaf.bytesRead).toBeGreaterThan(20 * 2_000_000);
});

test('the requests that wait on one connection are bounded', async () => {
  const { path, client, waiting } = await serve(socketPath(), { limits: { ...LOCAL_LIMITS, openBytes: 160 * 1024 } });
  deafClient(path, 100, 'wait', {});
  await expect.poll(() => waiting.length).toBeGreaterThanOrEqual(10);
  await client.call('echo', { text: '' });
  expect(waiting).toHaveLength(10);
});

test.each([
  ['after a while', { lookMs: 5, idleLooks: 4 }],
  ['at once if they hold much', { lookMs: 20, idleLooks: 1e9, urgentBytes: 5_000_000 }],
])('clients that have stopped reading are closed %s, until the rest fit', async (_when, patience) => {
  let closed = 0;
  const limits = { ...LOCAL_LIMITS, allUnreadBytes: 5_000_000, ...patience };
  const { path, client, filled } = await serve(socketPath(), { limits, onStalled: () => closed++ });
  const deaf = Array.from({ length: 5 }, () => deafClient(path, 1, 'fill', { bytes: 2_000_000 }));
  await expect.poll(() => [filled.length, closed]).toEqual([5, 3]);
  expect(await client.call('echo', { text: 'still here' })).toBe('still here');
  for (const socket of deaf) socket.resume();
  await expect.poll(() => deaf.filter(({ bytesRead }) => bytesRead > 2_000_000)).toHaveLength(2);
});

test('a call that fails does so alone', async () => {
  const { client, faults } = await serve();
  const codeFor = (name, params) => client.call(name, params).catch((error) => error.code);
  expect(await codeFor('fail', { expected: true })).toBe('NO_MATCH');
  expect(await codeFor('fail', { expected: false })).toBe('INTERNAL');
  expect(await codeFor('echo', { text: 1 })).toBe('INVALID_VALUE');
  expect(await codeFor('echo', { text: nested(300) })).toBe('LIMIT_EXCEEDED');
  expect(await codeFor('nest', { depth: 300 })).toBe('LIMIT_EXCEEDED');
  for (const name of ['absent', 'constructor', '__proto__']) expect(await codeFor(name, {})).toBe('UNKNOWN_METHOD');
  expect(await client.call('echo', { text: 'still here' })).toBe('still here');
  expect(faults).toEqual(['fail']);
});

test.each([
  ['an oversized length', Buffer.from('ffffffff', 'hex')],
  ['what is not msgpack', Buffer.from('00000001c1', 'hex')],
  ['what is not a request', Buffer.concat([Buffer.from('00000001', 'hex'), encode(1)])],
])('%s ends that one connection', async (_name, bytes) => {
  const { path, client } = await serve();
  const raw = connect(path);
  raw.write(bytes);
  await once(raw, 'close');
  expect(await client.call('echo', { text: 'a' })).toBe('a');
});

test.each(['client', 'server'])('when the %s closes, both ends of a waiting call hear of it', async (side) => {
  const link = await serve();
  const call = link.client.call('wait', {}).catch((error) => error.code);
  await expect.poll(() => link.waiting.length).toBe(1);
  await link[side].close();
  expect(await call).toBe('CONNECTION_CLOSED');
  expect(link.client.isOpen).toBe(false);
  await expect.poll(() => link.waiting[0].aborted).toBe(true);
});

test('only the owner can reach the socket, even in a folder that was open', async () => {
  const path = socketPath();
  mkdirSync(dirname(path), { mode: 0o777 });
  await serve(path);
  expect([dirname(path), path].map((each) => statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);
});

test.each([
  ['short', 'a'],
  ['long', 'é'.repeat(100)],
])('a %s path is served in place, by one listener, and cleared on closing', async (_name, folder) => {
  const { path, server, client } = await serve(socketPath(folder));
  expect(statSync(path).isSocket()).toBe(true);
  await expect(serve(path)).rejects.toMatchObject({ code: 'ALREADY_RUNNING' });
  expect(await client.call('echo', { text: 'old' })).toBe('old');
  expect(await (await connectLocal(path, table)).call('echo', { text: 'new' })).toBe('new');
  await server.close();
  expect(readdirSync(dirname(path))).toEqual([]);
  expect(await connectLocal(path, table).catch(isNobodyListening)).toBe(true);
});

test('the socket of a killed daemon is taken over', async () => {
  const path = socketPath();
  mkdirSync(dirname(path));
  const script = "require('net').createServer().listen(process.argv[1], () => console.log('listening'))";
  const daemon = spawn(process.execPath, ['-e', script, path]);
  await once(daemon.stdout, 'data');
  signalChild(daemon, 'SIGKILL');
  await once(daemon, 'exit');
  expect(existsSync(path)).toBe(true);
  expect(await connectLocal(path, table).catch(isNobodyListening)).toBe(true);
  expect(await (await serve(path)).client.call('echo', { text: 'a' })).toBe('a');
});
