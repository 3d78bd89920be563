import assert from 'node:assert/strict';
import { ZmtpReader, zmtpFrame, zmtpOpening } from '@muster/protocol';
import { type FuzzTarget, hex, unlessRefused } from '../target.ts';

const MAX_FRAME_BYTES = 300;
const CHUNK_SIZES = 4;

function read(stream: Buffer, sizes: readonly number[]): { messages: Buffer[]; isRefused: boolean } {
  const reader = new ZmtpReader(MAX_FRAME_BYTES);
  const messages: Buffer[] = [];
  const end = unlessRefused(() => {
    for (let at = 0, turn = 0; at < stream.length; turn++) {
      const chunk = stream.subarray(at, at + (sizes[turn % sizes.length] ?? 1));
      at += chunk.length;
      reader.push(chunk);
      for (let message = reader.next(); message; message = reader.next()) messages.push(message);
    }
    return true;
  });
  return { messages, isRefused: end === undefined };
}

/** The first bytes give the sizes of the chunks that the rest arrives in. */
export const target: FuzzTarget = {
  covers: /protocol\/src\/(zmtp|byte-queue)\.ts$/,
  seeds: [Buffer.concat([hex('00 07 40 02'), zmtpOpening('ROUTER'), zmtpFrame(Buffer.from('hello'))])],
  words: [hex('02 0000000000000100'), hex('06 0000000000000001'), hex('04 05 04 50494e47'), hex('0000')],
  check(input) {
    const sizes = Array.from(input.subarray(0, CHUNK_SIZES), (size) => size + 1);
    const stream = input.subarray(CHUNK_SIZES);
    const whole = read(stream, [stream.length]);
    assert.deepEqual(read(stream, sizes), whole);
    assert(whole.messages.every((message) => message.length <= MAX_FRAME_BYTES));
    const again = Buffer.concat([zmtpOpening('PUB'), ...whole.messages.map((message) => zmtpFrame(message))]);
    assert.deepEqual(read(again, sizes), { messages: whole.messages, isRefused: false });
  },
};
