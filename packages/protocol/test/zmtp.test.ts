import { once } from 'node:events';
import { createServer } from 'node:net';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Dealer, Subscriber } from 'zeromq';
import { ProtocolError, ZmtpReader, zmtpFrame, zmtpOpening } from '../src/index.ts';

const RUNS = { seed: 4506, numRuns: 300 };
const LIMIT = 1024;
const OPENING = zmtpOpening('ROUTER');
const COMMAND = 4;

function drain(reader) {
  const messages = [];
  for (let message = reader.next(); message; message = reader.next()) messages.push(message);
  return messages;
}

/** Feeds the bytes in pieces of the given sizes, over and over. */
function read(bytes, sizes = [bytes.length]) {
  const reader = new ZmtpReader(LIMIT);
  const messages = [];
  for (let start = 0, turn = 0; start < bytes.length; turn++) {
    const end = start + sizes[turn % sizes.length];
    reader.push(bytes.subarray(start, end));
    messages.push(...drain(reader));
    start = end;
  }
  return messages;
}

const splits = fc.array(fc.oneof(fc.integer({ min: 1, max: 10 }), fc.integer({ min: 1, max: 2000 })), { minLength: 1 });
const afterOpening = (...parts) => Buffer.concat([OPENING, ...parts]);
const openingWith = (index, byte) => Buffer.from(OPENING).fill(byte, index, index + 1);

test('messages come out whole however the bytes are split, and commands are passed over', () => {
  const length = fc.oneof(fc.constantFrom(0, 255, 256, LIMIT), fc.nat(LIMIT));
  const property = fc.property(fc.array(fc.tuple(length, fc.boolean())), splits, (plan, sizes) => {
    const frames = plan.map(([size, isCommand], index) => ({ body: Buffer.alloc(size, `${index}abc`), isCommand }));
    const bytes = afterOpening(...frames.map(({ body, isCommand }) => zmtpFrame(body, isCommand ? COMMAND : 0)));
    const expected = frames.filter(({ isCommand }) => !isCommand).map(({ body }) => body.toString());
    expect(read(bytes, sizes).map(String)).toEqual(expected);
  });
  fc.assert(property, RUNS);
});

test('damaged bytes give messages within the limit, or a protocol error', () => {
  const sound = afterOpening(...[3, 300, 0, 20].map((size) => zmtpFrame(Buffer.alloc(size))));
  const damage = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { minLength: 1 });
  const property = fc.property(damage, splits, (changes, sizes) => {
    const bytes = Buffer.from(sound);
    for (const [index, byte] of changes) bytes[index] = byte;
    try {
      return read(bytes, sizes).every((message) => message.length <= LIMIT);
    } catch (error) {
      return error instanceof ProtocolError;
    }
  });
  fc.assert(property, { ...RUNS, numRuns: 2000 });
});

test.each([
  ['another protocol, at its first byte', Buffer.from('G'), 'does not speak ZMTP'],
  ['ZMTP 2', openingWith(10, 2), 'ZMTP 3'],
  ['another mechanism', openingWith(12, 0x43), 'NULL mechanism'],
  ['a message before READY', Buffer.concat([OPENING.subarray(0, 64), zmtpFrame(Buffer.of(1))]), 'READY'],
  ['a multipart message, at its first byte', afterOpening(Buffer.of(1)), 'several frames'],
  ['an oversized frame, at its header', afterOpening(zmtpFrame(Buffer.alloc(LIMIT + 1)).subarray(0, 9)), '1025 bytes'],
  ['a length of 64 bits', afterOpening(Buffer.of(2), Buffer.alloc(8, 0xff)), 'announced'],
  ['an oversized command', afterOpening(zmtpFrame(Buffer.alloc(1025), COMMAND)), 'announced'],
])('refuses %s', (_name, bytes, reason) => {
  expect(() => read(bytes)).toThrow(reason);
});

test('a raised limit holds for bytes that have already arrived', () => {
  const reader = new ZmtpReader(LIMIT);
  reader.push(afterOpening(zmtpFrame(Buffer.from('hello')), zmtpFrame(Buffer.alloc(5000))));
  expect(String(reader.next())).toBe('hello');
  reader.maxFrameBytes = 5000;
  expect(reader.next()).toHaveLength(5000);
});

describe('with stock ZeroMQ', () => {
  async function serve(socketType, stock) {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    stock.connect(`tcp://127.0.0.1:${server.address().port}`);
    const [socket] = await once(server, 'connection');
    onTestFinished(() => {
      socket.destroy();
      stock.close();
      server.close();
    });
    const reader = new ZmtpReader(65_535);
    const peer = { messages: [], error: undefined, send: (body) => socket.write(zmtpFrame(body)) };
    socket.on('data', (bytes) => {
      reader.push(bytes);
      try {
        peer.messages.push(...drain(reader));
      } catch (error) {
        peer.error ??= error;
      }
    });
    socket.write(zmtpOpening(socketType));
    return peer;
  }

  test('a Dealer takes us for a ROUTER', async () => {
    const dealer = new Dealer({ linger: 0, routingId: 'ignored' });
    const peer = await serve('ROUTER', dealer);
    const bodies = [0, 1, 255, 256, 65_535].map((size) => Buffer.alloc(size, 'muster'));
    for (const body of bodies) await dealer.send(body);
    await expect.poll(() => peer.messages.map(String)).toEqual(bodies.map(String));
    for (const body of bodies) {
      peer.send(body);
      expect((await dealer.receive()).map(String)).toEqual([String(body)]);
    }
  });

  test('a Subscriber takes us for a PUB, and sends its subscription as a message', async () => {
    const subscriber = new Subscriber({ linger: 0 });
    subscriber.subscribe('token');
    const peer = await serve('PUB', subscriber);
    await expect.poll(() => peer.messages.map(String)).toEqual(['\x01token']);
    peer.send(Buffer.from('other job'));
    peer.send(Buffer.from('token job'));
    expect((await subscriber.receive()).map(String)).toEqual(['token job']);
  });

  test.each([
    ['multipart', ['a', 'b'], 'several frames'],
    ['oversized', Buffer.alloc(65_536), '65536 bytes'],
  ])("a Dealer's %s message is refused", async (_name, message, reason) => {
    const dealer = new Dealer({ linger: 0 });
    const peer = await serve('ROUTER', dealer);
    await dealer.send(message);
    await expect.poll(() => peer.error?.message).toContain(reason);
    expect(peer.messages).toEqual([]);
  });
});
