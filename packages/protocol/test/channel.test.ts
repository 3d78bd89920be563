import { dict } from '@muster/values';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Cipher } from '../src/cipher.ts';
import { Channel, LimitError, MAX_SEALED_BYTES, MESSAGE_LIMITS, ProtocolError, STREAMS } from '../src/index.ts';

const KEYS = { request: Buffer.alloc(32, 1), reply: Buffer.alloc(32, 2), publish: Buffer.alloc(32, 3) };
const WINDOW = 256 * 1024;
const PART = 65_518;
const receiverOf = (stream) => (stream === 'request' ? 'master' : 'minion');
const senderOf = (stream) => (stream === 'request' ? 'minion' : 'master');

/** Both ends, with the frames between them held until the test delivers them. */
function pair() {
  const wire = { request: [], reply: [], publish: [] };
  const arrived = { request: [], reply: [], publish: [] };
  const signals = [];
  const ends = {
    write: (stream, frame) => wire[stream].push(frame),
    onMessage: (stream, message) => arrived[stream].push(message),
    onSignal: (signal) => signals.push(signal),
  };
  const sides = { master: new Channel('master', KEYS, ends), minion: new Channel('minion', KEYS, ends) };
  const deliver = (stream, count = wire[stream].length) => {
    for (const frame of wire[stream].splice(0, count)) {
      expect(frame.length).toBeLessThanOrEqual(MAX_SEALED_BYTES);
      sides[receiverOf(stream)].receive(stream, frame);
    }
  };
  const settle = () => {
    while (STREAMS.some((stream) => wire[stream].length > 0)) for (const stream of STREAMS) deliver(stream);
  };
  return { ...sides, wire, arrived, signals, deliver, settle };
}

test('messages of any size arrive whole and in order, however the streams interleave', () => {
  const stream = fc.constantFrom(...STREAMS);
  const size = fc.oneof(fc.nat(2000), fc.constantFrom(0, PART, PART + 1, 2 * PART, WINDOW), fc.nat(700_000));
  const step = fc.record({ from: stream, size, delivered: stream, frames: fc.nat(5) });
  const property = fc.property(fc.array(step, { maxLength: 20, size: 'max' }), (steps) => {
    const link = pair();
    const sent = { request: [], reply: [], publish: [] };
    steps.forEach(({ from, size, delivered, frames }, index) => {
      const message = Buffer.alloc(size, `message ${index};`);
      sent[from].push(message);
      link[senderOf(from)].send(from, message);
      link.deliver(delivered, frames);
    });
    link.settle();
    for (const name of STREAMS) {
      expect(link.arrived[name].map((message, at) => message.equals(sent[name][at]))).toEqual(
        sent[name].map(() => true),
      );
    }
    expect([link.master.backlog, link.minion.backlog]).toEqual([0, 0]);
  });
  fc.assert(property, { seed: 4505, numRuns: 60 });
});

describe('the window', () => {
  test('holds a large message back until credit comes', () => {
    const { master, wire, deliver, settle, arrived } = pair();
    master.send('publish', Buffer.alloc(2_000_000));
    const parts = Math.ceil(WINDOW / PART);
    expect([wire.publish.length, master.backlog]).toEqual([parts, 2_000_000 - parts * PART]);
    deliver('publish');
    expect(wire.publish).toHaveLength(0);
    deliver('request');
    expect(wire.publish.length).toBeGreaterThan(0);
    settle();
    expect(arrived.publish.map((message) => message.length)).toEqual([2_000_000]);
  });

  test('bounds the number of small messages', () => {
    const { minion, wire, settle, arrived } = pair();
    const messages = Array.from({ length: 1000 }, (_, index) => `${index}`);
    for (const message of messages) minion.send('request', Buffer.from(message));
    expect(wire.request).toHaveLength(256);
    settle();
    expect(arrived.request.map(String)).toEqual(messages);
  });

  test('stops neither a signal nor another stream', () => {
    const { master, deliver, arrived, signals } = pair();
    master.send('publish', Buffer.alloc(2_000_000));
    master.signal('publish', { type: 'beat' });
    master.send('reply', Buffer.from('answer'));
    deliver('publish');
    deliver('reply');
    expect(signals).toEqual([dict({ type: 'beat' })]);
    expect([arrived.publish, arrived.reply.map(String)]).toEqual([[], ['answer']]);
  });
});

describe('a rider', () => {
  test.each([
    ['a beat', 'publish', (master) => master.signal('publish', { type: 'beat' })],
    ['a job', 'publish', (master) => master.send('publish', Buffer.from('job'))],
    ['another reply', 'reply', (master) => master.send('reply', Buffer.from('job'))],
    ['a second rider', 'reply', (master) => master.sendAsRider(Buffer.from('job'))],
  ])('waits for %s, shares its frame, and arrives once', (_name, stream, carry) => {
    const { master, wire, settle, arrived, signals } = pair();
    master.sendAsRider(Buffer.from('stored'));
    expect([wire.reply, wire.publish]).toEqual([[], []]);
    carry(master);
    expect(wire[stream]).toHaveLength(1);
    master.signal('reply', 'later');
    settle();
    expect(arrived.reply.map(String)[0]).toBe('stored');
    expect(arrived.reply.length + arrived.publish.length + signals.length).toBe(3);
  });

  test.each([PART - 9, PART - 8, PART - 7, PART, PART + 1])('never makes a frame too long, beside %i bytes', (size) => {
    const { master, settle, arrived } = pair();
    master.sendAsRider(Buffer.from('stored'));
    master.send('publish', Buffer.alloc(size, 4));
    master.signal('publish', { type: 'beat' });
    settle();
    expect([arrived.reply.map(String), arrived.publish[0].equals(Buffer.alloc(size, 4))]).toEqual([['stored'], true]);
  });

  test('that is too long goes at once', () => {
    const { master, settle, arrived } = pair();
    master.sendAsRider(Buffer.alloc(256));
    settle();
    expect(arrived.reply.map(({ length }) => length)).toEqual([256]);
  });

  test.each(['04', '0402c0', '0401c0', '0401c00401c003c0'])('is refused in the frame %s', (plaintext) => {
    const frame = new Cipher(KEYS.publish).seal(Buffer.from(plaintext, 'hex'));
    expect(() => pair().minion.receive('publish', frame)).toThrow(ProtocolError);
  });
});

describe('a frame is refused when it is', () => {
  function twoFrames() {
    const link = pair();
    for (const text of ['one', 'two']) link.master.send('reply', Buffer.from(text));
    return { ...link, frames: link.wire.reply };
  }

  test('replayed', () => {
    const { minion, frames, arrived } = twoFrames();
    minion.receive('reply', frames[0]);
    expect(() => minion.receive('reply', frames[0])).toThrow(ProtocolError);
    expect(arrived.reply.map(String)).toEqual(['one']);
  });

  test('out of order', () => {
    const { minion, frames } = twoFrames();
    expect(() => minion.receive('reply', frames[1])).toThrow(ProtocolError);
  });

  test('altered or cut at any byte', () => {
    for (const index of twoFrames().frames[0].keys()) {
      const [frame] = twoFrames().frames;
      expect(() => pair().minion.receive('reply', frame.subarray(0, index))).toThrow(ProtocolError);
      frame[index] ^= 1;
      expect(() => pair().minion.receive('reply', frame)).toThrow(ProtocolError);
    }
  });

  test('moved to another stream, or sent back', () => {
    const { master, minion, frames } = twoFrames();
    expect(() => minion.receive('publish', frames[0])).toThrow(ProtocolError);
    expect(() => master.receive('request', frames[0])).toThrow(ProtocolError);
    expect(() => master.receive('reply', frames[0])).toThrow(ProtocolError);
  });

  test.each([
    ['empty', ''],
    ['of an unknown kind', '05'],
    ['a rider from a minion', '0401c003c0'],
    ['a tiny part', '0100'],
    ['credit for what was not sent', '020100000001'],
    ["credit for the sender's own stream", '020000000000'],
    ['credit for no stream', '020300000000'],
    ['credit cut short', '020100'],
    ['a signal that is not msgpack', '03c1'],
  ])('%s', (_name, plaintext) => {
    const frame = new Cipher(KEYS.request).seal(Buffer.from(plaintext, 'hex'));
    expect(() => pair().master.receive('request', frame)).toThrow(ProtocolError);
  });

  test('the part that takes a message over the limit', () => {
    const { master } = pair();
    const cipher = new Cipher(KEYS.request);
    const sendPart = () => master.receive('request', cipher.seal(Buffer.alloc(1 + PART, 1)));
    for (let count = 0; count < Math.floor(MESSAGE_LIMITS.bytes / PART); count++) sendPart();
    expect(sendPart).toThrow(LimitError);
  });
});
