import assert from 'node:assert/strict';
import { decode, encode, initiate, introduction, keyPairFromSecret, PROTOCOL_LABEL, respond } from '@muster/protocol';
import { type FuzzTarget, hex, unlessRefused } from '../target.ts';

/** Fixed keys make a finding repeatable. */
function side(secret: number) {
  const [identity, ephemeral] = [secret, secret + 1].map((byte) => keyPairFromSecret(Buffer.alloc(32, byte)));
  assert(identity && ephemeral);
  return { identity, ephemeral, prologue: PROTOCOL_LABEL };
}

const [minion, master] = [side(1), side(3)];
const who = encode({ id: 'web1', role: 'daemon', instance: 'a1' });
const { first } = initiate(minion);
const { second } = respond(master, first);
const sealed = (payload: Buffer) => initiate(minion).readSecond(second).writeThird(payload);
const { third } = sealed(who);

const STEPS: readonly ((bytes: Buffer) => void)[] = [
  (bytes) => {
    const end = unlessRefused(() => respond(master, bytes).readThird(third));
    assert.equal(end !== undefined, bytes.equals(first));
  },
  (bytes) => {
    const end = unlessRefused(() => initiate(minion).readSecond(bytes));
    assert.equal(end !== undefined, bytes.equals(second));
  },
  (bytes) => {
    const end = unlessRefused(() => respond(master, first).readThird(bytes));
    assert.equal(end !== undefined, bytes.equals(third));
  },
  // Anyone can finish a handshake, so the introduction is a stranger's to choose.
  (bytes) => {
    const written = sealed(bytes);
    const { payload, keys } = respond(master, first).readThird(written.third);
    assert.deepEqual([payload, keys], [bytes, written.keys]);
    const read = unlessRefused(() => introduction.read(decode(payload)));
    if (read) assert.doesNotMatch(read.id, /[/\0\n]|^\.{0,2}$/);
  },
];

/** The first byte picks which message the rest stands in for. Only the true message may get through. */
export const target: FuzzTarget = {
  covers: /(protocol\/src\/(noise|cipher|scan|reader|names)|values\/src\/schema)\.ts$/,
  seeds: [first, second, third, who].map((message, step) => Buffer.concat([Buffer.of(step), message])),
  words: [Buffer.alloc(32), '\x06caller', '../', ...['81', '91', 'c0', 'c401', 'd501', 'd40290', 'd442'].map(hex)],
  check: (input) => STEPS[(input[0] ?? 0) % STEPS.length]?.(input.subarray(1)),
};
