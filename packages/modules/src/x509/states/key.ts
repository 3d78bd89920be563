import { ExecutionError } from '@muster/host';
import { defineState, flag, type State } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { ALGORITHMS, encodeKey, type HeldKey, keyMaker, loadKey, PassphraseError, sizeFor, sizeOf } from '../keys.ts';
import { UnreadableError } from '../material.ts';
import { keyParams, olderKeyParams } from '../parameters.ts';
import { fileParams, isOnly, planManaged, type Renewal } from './file.ts';

const params = () => ({
  ...fileParams(),
  ...keyParams,
  algo: t
    .oneOf(ALGORITHMS)
    .optional()
    .ifEmpty(undefined)
    .about('A new key is rsa by default. Without it, a key of any kind is kept.'),
  new: flag
    .default(false)
    .about('Makes a new key on every run. With a prereq on the certificate, it does so at each renewal.'),
  overwrite: flag.default(false).about('Replaces a file that is no key, or that the passphrase does not open.'),
  ...olderKeyParams,
});

function decide(args: InferFields<ReturnType<typeof params>>, isHeld: boolean): Renewal {
  const { name, algo = 'rsa', passphrase, encoding } = args;
  const askedSize = args.bits ?? args.keysize;
  const keysize = sizeFor(algo, askedSize);
  const anew = (reasons: Renewal['reasons']): Renewal => {
    const generate = keyMaker(algo, keysize);
    return { reasons, make: async () => encodeKey(await generate(), args) };
  };
  if (!isHeld || args.new) return { ...anew({ replaced: name }), isRoutine: isHeld };
  let held: HeldKey;
  try {
    held = loadKey(name, passphrase);
  } catch (error) {
    if (!(error instanceof PassphraseError || error instanceof UnreadableError)) throw error;
    if (!args.overwrite) throw new ExecutionError(`${error.message}. overwrite: True replaces it`);
    return anew(error instanceof PassphraseError ? { passphrase: true, created: name } : { created: name });
  }
  const isOfKind = held.key.asymmetricKeyType === algo;
  // A replaced key is lost for good, so a default alone replaces only one that is weaker.
  const isKindOpen = args.algo === undefined && askedSize === undefined;
  const size = sizeOf(held.key);
  const isOfSize = askedSize === undefined ? (size ?? 0) >= (keysize ?? 0) : size === keysize;
  const reasons = {
    passphrase: (passphrase !== undefined && !held.isEncrypted) || undefined,
    algo: isOfKind || isKindOpen ? undefined : algo,
    keysize: isOfKind && !isOfSize ? keysize : undefined,
    encoding: held.encoding === encoding ? undefined : encoding,
  };
  return isOnly(reasons, 'passphrase', 'encoding') ? { reasons, make: () => encodeKey(held.key, args) } : anew(reasons);
}

export function keyState(): State {
  return defineState({
    name: 'x509.private_key_managed',
    summary: 'Make sure that a file holds a private key of some kind. Its mode is 0400 unless another is given.',
    params: params(),
    plan(args, context) {
      // A directory that followed the key's mode would be closed to its own user, unless that is root.
      const dir_mode = args.dir_mode ?? (args.mode === undefined && process.geteuid?.() !== 0 ? 0o700 : undefined);
      const file = { ...args, dir_mode, mode: args.mode ?? 0o400 };
      return planManaged('The private key', file, context, (held) => decide(args, held !== undefined));
    },
  });
}
