import { once } from 'node:events';
import { connect } from 'node:net';
import { silentLogger } from '@muster/config';
import { decode, zmtpFrame, zmtpOpening, zmtpPing } from '@muster/protocol';
import { dict } from '@muster/values';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Subscriber } from 'zeromq';
import { EventPages } from '../src/events/pages.ts';
import { listenForSubscribers } from '../src/events/publisher.ts';
import { LongPoll } from '../src/store/long-poll.ts';
import { helpersFor, openSqlite } from './stores.ts';
import { temporaryFolder } from './support.ts';

async function openBus() {
  const [folder, time, warnings] = [temporaryFolder(), { now: 1_000_000 }, []];
  const store = openSqlite(`${folder}/store`, time);
  const eventPages = new EventPages(store, new LongPoll(store));
  const path = `${folder}/events.ipc`;
  const log = { ...silentLogger, warn: (message) => warnings.push(message) };
  const server = await listenForSubscribers(path, { store, eventPages, log });
  onTestFinished(() => server.close());
  const fire = (tags, data = {}) => store.write(tags.map((tag) => ({ op: 'event', tag, data: dict(data) })));

  /** A stock socket, which holds next to nothing on its own side. */
  function open(prefixes, options = {}) {
    const socket = new Subscriber({ receiveHighWaterMark: 1, ...options });
    onTestFinished(() => socket.close());
    socket.connect(`ipc://${path}`);
    for (const prefix of prefixes) socket.subscribe(prefix);
    const next = async () => {
      const [tag, json, cursor] = (await socket.receive()).map(String);
      return { tag, data: JSON.parse(json), cursor };
    };
    /** What comes before the event with this tag, apart from greetings. */
    async function readUpTo(last) {
      const events = [];
      for (let event = await next(); event.tag !== last; event = await next())
        if (!event.tag.endsWith('hello')) events.push(event);
      return events;
    }
    return { socket, next, readUpTo };
  }

  async function subscribe(prefixes, options) {
    const subscriber = open(prefixes, options);
    const greeted = vi.fn();
    void subscriber.next().then(greeted);
    await expect.poll(() => fire([`${prefixes.at(-1)}hello`]).then(() => greeted)).toHaveBeenCalled();
    return subscriber;
  }
  return { store, time, path, warnings, eventPages, fire, open, subscribe, ...helpersFor(store, time) };
}

const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const tagsOf = (events) => events.map(({ tag }) => tag);
const LARGE = { padding: 'x'.repeat(100_000) };

test('a stock subscriber gets what begins with its prefixes, once, with data and cursor', async () => {
  const { store, fire, subscribe } = await openBus();
  // The timeout is otherwise the interval: after a stall of that length, ZeroMQ would reconnect and miss events.
  const heartbeats = { heartbeatInterval: 10, heartbeatTimeout: 60_000 };
  const { socket, readUpTo } = await subscribe(['gone/', 'é', 'a/b', 'a/'], heartbeats);
  await fire(['éa', 'e', 'a', 'a/b/c'], { text: 'ü' });
  const cursor = await store.latestCursor();
  await fire(['a/end']);
  expect(await readUpTo('a/end')).toMatchObject([{ tag: 'éa' }, { tag: 'a/b/c', data: { text: 'ü' }, cursor }]);
  socket.unsubscribe('gone/');
  await fire(['gone/1', 'a/end']);
  expect(await readUpTo('a/end')).toEqual([]);
});

test('a heartbeat is answered with its context', async () => {
  const { path } = await openBus();
  const socket = connect(path);
  socket.end(Buffer.concat([zmtpOpening('PUB'), zmtpPing(Buffer.from('abc'))]));
  const pong = Buffer.from('\x04\x08\x04PONGabc');
  expect(Buffer.concat(await socket.toArray())).toEqual(Buffer.concat([zmtpOpening('PUB'), pong]));
});

test('a subscriber that does not read holds up no other, and later catches up from the store', async () => {
  const { fire, subscribe } = await openBus();
  const [stalled, healthy] = [await subscribe(['']), await subscribe(['bulk/'])];
  const tags = numbered('bulk/', 100);
  await fire([...tags, 'bulk/end'], LARGE);
  expect(tagsOf(await healthy.readUpTo('bulk/end'))).toEqual(tags);
  expect(tagsOf(await stalled.readUpTo('bulk/end'))).toEqual(tags);
});

test.each([
  ['', 'muster/events/gap'],
  ['bulk/', 'bulk/muster/events/gap'],
])('a subscriber to %j is told of the events that it has missed', async (prefix, gapTag) => {
  const { store, time, warnings, fire, subscribe, prune } = await openBus();
  const stalled = await subscribe([prefix]);
  const tags = numbered('bulk/', 50);
  await fire(tags, LARGE);
  const cursor = await store.latestCursor();
  time.now++;
  await fire(['bulk/kept', 'bulk/end']);
  await prune({ eventsBefore: time.now });
  const events = await stalled.readUpTo('bulk/end');
  expect(tagsOf(events)).toEqual([...tags.slice(0, events.length - 2), gapTag, 'bulk/kept']);
  expect(events.at(-2)).toEqual({ tag: gapTag, data: { message: expect.any(String), cursor }, cursor });
  expect(warnings).toEqual([expect.stringContaining('1 subscribers missed events')]);
});

test('a subscriber past a limit is told so and closed', async () => {
  const { path, open } = await openBus();
  const greedy = connect(path).on('error', () => {});
  const prefixes = numbered('x'.repeat(1000), 2200).map((prefix) => zmtpFrame(Buffer.from(`\x01${prefix}`)));
  greedy.write(Buffer.concat([zmtpOpening('PUB'), ...prefixes]));
  expect(String(Buffer.concat(await greedy.toArray()))).toMatch('a subscriber may have 50000 prefixes');

  const crowd = Array.from({ length: 257 }, () => connect(path));
  onTestFinished(() => crowd.forEach((socket) => void socket.destroy()));
  await Promise.all(crowd.map((socket) => once(socket, 'data')));
  expect((await open(['a']).next()).data.message).toMatch('there may be 256 subscribers');
});

test('readers at the same place share one read of the store, and one encoding', async () => {
  const { store, eventPages, fire } = await openBus();
  const since = await store.latestCursor();
  await fire(['a', 'b']);
  const reads = vi.spyOn(store, 'storedEventsAfter');
  const read = () => eventPages.read(() => true, since, new AbortController().signal);
  const pages = await Promise.all(Array.from({ length: 50 }, read));
  expect(reads).toHaveBeenCalledOnce();
  expect(new Set(pages.flatMap(({ events }) => events.map((event) => event.msgpack()))).size).toBe(2);
});

test('events.read gives a large event only to a reader that has just asked, and none that it cannot decode', async () => {
  const { store, eventPages, fire } = await openBus();
  const since = await store.latestCursor();
  const answer = async (tag) => decode((await eventPages.answer(tag, since, new AbortController().signal)).toBuffer());
  const waiting = answer('*');
  await fire(['large'], LARGE);
  expect(await waiting).toEqual(dict({ events: [], cursor: since }));
  const nested = (depth) => (depth === 0 ? 0 : [nested(depth - 1)]);
  await fire(['deep'], { value: nested(197) });
  expect((await answer('deep')).get('events').map((event) => event.get('data'))).toEqual([
    dict({ data: 'VALUE_TRIMMED' }),
  ]);
  expect((await answer('l*')).get('events').map((event) => event.get('data'))).toEqual([dict(LARGE)]);
});
