import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { startApiFleet } from '../support/api.ts';
import { openStream } from '../support/event-stream.ts';

async function loggedIn(options) {
  const fleet = await startApiFleet(options);
  const token = await fleet.login('admin');
  return { fleet, token, headers: { 'X-Auth-Token': token } };
}

test('streams go on across a restart of the master, and resume from Last-Event-ID', async () => {
  const { fleet, token, headers } = await loggedIn();
  const fire = (name) => fleet.request(`/hook/${name}`, { token, body: {} });
  const names = ({ events }) => events.map(({ tag }) => tag.split('/').at(-1));
  const hooks = '?tag=salt/netapi/*';
  const steady = await openStream(fleet, headers, hooks);
  await fire('a');
  const { id } = await steady.until('salt/netapi/hook/a');
  await fire('b');
  await fleet.master.stop();
  expect(await fleet.request('/healthz')).toMatchObject({ status: 503, body: { status: 'master_unavailable' } });
  expect((await fire('lost')).status).toBe(503);
  await fleet.startMaster();
  await expect.poll(async () => (await fleet.request('/healthz')).status).toBe(200);
  await fire('c');
  const resumed = await openStream(fleet, { ...headers, 'Last-Event-ID': id }, hooks);
  await expect.poll(() => names(resumed)).toEqual(['b', 'c']);
  await expect.poll(() => names(steady)).toEqual(['a', 'b', 'c']);
});

test('a cursor that cannot be resumed gives the gap event, then all that is kept', async () => {
  const { fleet, token, headers } = await loggedIn();
  await fleet.request('/hook/kept', { token, body: {} });
  for (const cursor of ['c00-1', 'nonsense']) {
    const stream = await openStream(fleet, { ...headers, 'Last-Event-ID': cursor });
    await stream.until('salt/netapi/hook/kept');
    expect(stream.events[0]).toMatchObject({
      tag: 'muster/api/gap',
      data: { message: expect.stringContaining(cursor) },
    });
  }
});

test('streams end at logout, with no later event', async () => {
  const { fleet, token, headers } = await loggedIn();
  const [busy, idle] = [await openStream(fleet, headers), await openStream(fleet, headers, '?tag=never')];
  const socket = new WebSocket(`${fleet.url.replace('http', 'ws')}/ws`, { headers });
  await once(socket, 'open');
  const closed = once(socket, 'close');
  await fleet.request('/logout', { token, body: {} });
  await fleet.client.fireEvent('after/logout', {});
  await Promise.all([busy.ended, idle.ended, closed]);
  expect(busy.events).toEqual([]);
});

test('SIGTERM ends open streams and waiting requests, and exits 0', async () => {
  const { fleet, token, headers } = await loggedIn({ minions: ['web1'] });
  const stream = await openStream(fleet, headers);
  const socket = new WebSocket(`${fleet.url.replace('http', 'ws')}/ws`, { headers });
  await once(socket, 'open');
  const body = { client: 'local', tgt: 'web1', fun: 'test.sleep', arg: [600] };
  const waiting = fleet.request('/', { token, body }).then(
    ({ status }) => status,
    () => 'cut off',
  );
  await expect.poll(() => stream.events.map(({ data }) => data.fun)).toContain('test.sleep');
  // A client that has gone deaf never answers the WebSocket's goodbye.
  socket.pause();
  const started = performance.now();
  expect(await fleet.api.stop()).toMatchObject({ code: 0, stderr: expect.not.stringContaining('"error"') });
  expect(performance.now() - started).toBeLessThan(15_000);
  expect([503, 'cut off']).toContain(await waiting);
  await stream.ended;
  socket.terminate();
});

test('stalled clients hold up nobody, and get everything in order when they read again', async () => {
  const { fleet, token, headers } = await loggedIn();
  const healthy = await openStream(fleet, headers, '?tag=bulk/*');
  // Each has a glob of its own, and there are too many of those to ask the master for each.
  const stalled = await Promise.all(
    [...'abcde'].map(async (letter) => {
      const socket = new WebSocket(`${fleet.url.replace('http', 'ws')}/all_events/${token}?tag=[b${letter}]ulk/*`);
      onTestFinished(() => socket.terminate());
      const tags = [];
      socket.on('message', (json, isBinary) => tags.push(isBinary || JSON.parse(json).tag));
      await once(socket, 'open');
      socket.send('ready');
      socket.pause();
      return { socket, tags };
    }),
  );
  const tags = Array.from({ length: 40 }, (_, index) => `bulk/${index}`);
  await fleet.client.fireEvent('other', {});
  for (const tag of tags) await fleet.client.fireEvent(tag, { padding: 'é'.repeat(100_000) });
  await expect.poll(() => healthy.events.map(({ tag }) => tag)).toEqual(tags);
  for (const { socket } of stalled) socket.resume();
  await expect.poll(() => stalled.map((each) => each.tags)).toEqual(stalled.map(() => tags));
});
