import assert from 'node:assert/strict';
import { ZmtpReader, zmtpFrame, zmtpLeadingFrame, zmtpOpening } from '@muster/protocol';
import { Box, pack, readEnvelope, unpack } from '@muster/salt-link';
import { repr } from '@muster/values';
import { type FuzzTarget, hex, unlessRefused } from '../target.ts';

const box = new Box(Buffer.alloc(56));
const signIn = { cmd: '_auth', id: 'a', nonce: '0'.repeat(32), pub: 'key', token: hex('ff'), enc_algo: 'OAEP-SHA1' };
const sealed = { enc: 'aes', version: 3, id: 'a', load: hex('ff'.repeat(64)), sig_algo: 'PKCS1v15-SHA224' };

function messagesIn(stream: Buffer, chunkBytes: number): Buffer[] {
  const reader = Object.assign(new ZmtpReader(1000), { skipsDelimiters: true });
  const messages: Buffer[] = [];
  reader.push(zmtpOpening('ROUTER'));
  unlessRefused(() => {
    for (let at = 0; at < stream.length; at += chunkBytes) {
      reader.push(stream.subarray(at, at + chunkBytes));
      for (let message = reader.next(); message; message = reader.next()) messages.push(message);
    }
  });
  return messages;
}

/** Each input is read as a REQ socket's stream, as a request, and as a value. */
export const target: FuzzTarget = {
  covers: /(salt-link\/src\/(codec|envelope|box)|protocol\/src\/(scan|reader|zmtp))\.ts$/,
  seeds: [
    pack({ enc: 'clear', version: 3, load: signIn }),
    pack(sealed),
    pack([1.5, 2n ** 63n, null, true]),
    Buffer.concat([zmtpLeadingFrame(Buffer.alloc(0)), zmtpFrame(pack(1))]),
  ],
  words: ['0100', 'c7184e', 'd44f00', 'cb3ff0000000000000', 'cf', 'd3', 'a1ff', 'efbbbf'].map(hex),
  check(input) {
    assert.deepEqual(messagesIn(input, 3), messagesIn(input, input.length));
    const envelope = unlessRefused(() => readEnvelope(input));
    if (envelope && 'sealed' in envelope) assert.equal(box.open(envelope.sealed.load), undefined);
    const value = unlessRefused(() => unpack(input));
    if (value === undefined) return;
    // Bytes that are UTF-8 become text at the first turn.
    const once = unpack(box.open(box.seal(value)) ?? Buffer.alloc(0));
    assert.equal(repr(unpack(pack(once))), repr(once));
  },
};
