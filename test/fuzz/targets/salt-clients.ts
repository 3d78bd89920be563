import assert from 'node:assert/strict';
import { eventFrame, FrameReader, pack, readClientRequest, readEvent } from '@muster/salt-link';
import { dict, repr } from '@muster/values';
import { type FuzzTarget, hex, unlessRefused } from '../target.ts';

const event = { tag: 'a/b', data: dict({ n: [1.5, null, 'é'] }) };

function bodiesIn(stream: Buffer, chunkBytes: number): Buffer[] {
  const reader = new FrameReader();
  const bodies: Buffer[] = [];
  unlessRefused(() => {
    for (let at = 0; at < stream.length; at += chunkBytes) {
      reader.push(stream.subarray(at, at + chunkBytes));
      for (let body = reader.next(); body; body = reader.next()) bodies.push(body);
    }
  });
  return bodies;
}

/** Each input is read as what a program has fired, and as a client's request. */
export const target: FuzzTarget = {
  covers: /(salt-link\/src\/(event-frames|client-port|codec)|protocol\/src\/(scan|reader|byte-queue))\.ts$/,
  seeds: [
    Buffer.concat([eventFrame(event, 3006), eventFrame(event, 3008)]),
    hex('82 a468656164 80 a4626f6479 a4 740a0a80'),
    pack({ enc: 'clear', load: { cmd: 'publish', tgt: '*', fun: 'test.ping', arg: [], key: 'k' } }),
  ],
  words: ['0a0a', 'c4', 'c5', 'c6', 'd9', 'da', 'db', '82a46865616480a4626f6479'].map(hex),
  check(input) {
    unlessRefused(() => readClientRequest(input));
    const bodies = bodiesIn(input, input.length);
    assert.deepEqual(bodiesIn(input, 3), bodies);
    for (const fired of bodies.flatMap((body) => unlessRefused(() => readEvent(body)) ?? [])) {
      const [old, recent] = ([3006, 3008] as const).map((release) =>
        bodiesIn(eventFrame(fired, release), 7).map(readEvent),
      );
      assert.equal(old?.[0]?.tag, fired.tag);
      assert.equal(repr(old?.[0]?.data ?? null), repr(recent?.[0]?.data ?? null));
    }
  },
};
