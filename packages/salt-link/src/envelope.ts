import { asBuffer, MESSAGE_LIMITS, minionId, ProtocolError } from '@muster/protocol';
import { type Infer, t } from '@muster/values';
import { unpack } from './codec.ts';
import { algorithmFields } from './rsa.ts';

const VERSION = 3;
/** A stranger's message is a few fields around one string. */
const LIMITS = { ...MESSAGE_LIMITS, depth: 8, containers: 100, values: 1000 };

/** Bytes that happen to be UTF-8 have been read as text. */
export const bytes = t.custom('bytes', (value) => {
  if (value instanceof Uint8Array) return asBuffer(value);
  return typeof value === 'string' ? Buffer.from(value) : undefined;
});

const shortText = (most: number) =>
  t.string.refined(`at most ${most} characters`, (text) => (text.length <= most ? text : undefined));
export const nonce = t.string.refined('32 hexadecimal digits', (text) =>
  /^[0-9a-f]{32}$/.test(text) ? text : undefined,
);

const signIn = t.record({
  cmd: t.oneOf(['_auth']),
  id: minionId,
  nonce,
  pub: shortText(4096),
  token: bytes.optional(),
  autosign_grains: t.dict.optional(),
  ...algorithmFields,
});
export type SignIn = Infer<typeof signIn>;

/** `id` only says whose key to try. */
const sealed = t.record({ id: minionId, load: bytes, ...algorithmFields });
export type Sealed = Infer<typeof sealed>;

const envelope = t.record({ enc: t.oneOf(['clear', 'aes']), version: t.int.default(0), load: t.any });

/** In the clear there is only the sign-in. Salt's commands for publishing jobs do not exist here. */
export function readEnvelope(message: Buffer): { signIn: SignIn } | { sealed: Sealed } {
  const fields = unpack(message, LIMITS);
  const { enc, version, load } = envelope.read(fields);
  if (version !== VERSION)
    throw new ProtocolError(`a Salt minion speaks version ${version}, and only ${VERSION} is safe`);
  return enc === 'clear' ? { signIn: signIn.read(load) } : { sealed: sealed.read(fields) };
}
