import { existsSync, readFileSync } from 'node:fs';
import { ExecutionError, type Host } from '@muster/host';
import { type Callable, definerFor, revealed, type Secrets } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { closeBox, type NaclConfig, naclKeyPair, naclSettings, openBox } from './boxes.ts';

function writeNew({ fs }: Host, path: string, contents: string | Uint8Array, mode: number): void {
  if (existsSync(path)) throw new ExecutionError(`${path} exists already`);
  fs.writeFileSync(path, contents, { flag: 'wx', mode });
}

/** `nacl.*`, which is both an execution module and a runner. */
export function naclCallables<Context extends { readonly config: NaclConfig }>(
  secretsOf: (context: Context) => Secrets,
  hostOf: (context: Context) => Host,
): Callable<Context>[] {
  const define = definerFor<Context>();
  const options = {
    box_type: t.text.optional().about('sealedbox, the default, or secretbox.'),
    sk: t.text.secret().optional().about('The secret key, in base64.'),
    sk_file: t.text.optional(),
    pk: t.text.optional().about('The public key, in base64.'),
    pk_file: t.text.optional(),
  };
  const settingsFor = (given: InferFields<typeof options>, { config }: Context, box_type = given.box_type) =>
    naclSettings(config, { ...given, box_type });
  const pair = (encrypt: string, decrypt: string, boxType?: string): Callable<Context>[] => [
    define({
      name: encrypt,
      summary: 'Encrypt text. In a pillar file with the nacl renderer, write the result as NACL[...].',
      params: { data: t.text.secret() },
      options,
      run(bound, context) {
        secretsOf(context).add([bound.data, bound.sk ?? '']);
        return closeBox(Buffer.from(bound.data), settingsFor(bound, context, boxType));
      },
    }),
    define({
      name: decrypt,
      summary: `Decrypt what ${encrypt} made.`,
      params: { data: t.text },
      options,
      run(bound, context) {
        secretsOf(context).add([bound.sk ?? '']);
        return revealed(openBox(bound.data, settingsFor(bound, context, boxType)), secretsOf(context));
      },
    }),
  ];
  const fileParams = {
    name: t.text,
    out: t.text.optional().about('A new file to write, instead of returning the result.'),
  };
  const deliver = (context: Context, result: string | Uint8Array, out: string | undefined): string | Uint8Array => {
    if (out !== undefined) writeNew(hostOf(context), out, result, 0o600);
    return out === undefined ? result : `Wrote: ${out}`;
  };
  return [
    ...pair('nacl.enc', 'nacl.dec'),
    ...pair('nacl.sealedbox_encrypt', 'nacl.sealedbox_decrypt', 'sealedbox'),
    ...pair('nacl.secretbox_encrypt', 'nacl.secretbox_decrypt', 'secretbox'),
    define({
      name: 'nacl.enc_file',
      summary: 'Encrypt a local file.',
      params: fileParams,
      options,
      run: (bound, context) =>
        deliver(context, closeBox(readFileSync(bound.name), settingsFor(bound, context)), bound.out),
    }),
    define({
      name: 'nacl.dec_file',
      summary: 'Decrypt a local file.',
      params: fileParams,
      options,
      run(bound, context) {
        const plaintext = openBox(readFileSync(bound.name, 'utf8'), settingsFor(bound, context));
        return deliver(context, revealed(plaintext, secretsOf(context)), bound.out);
      },
    }),
    define({
      name: 'nacl.keygen',
      summary: 'Make a key pair and return it or, with sk_file, save it. An existing secret key gets its public key.',
      params: { sk_file: t.text.optional(), pk_file: t.text.optional() },
      run({ sk_file, pk_file = `${sk_file}.pub` }, context) {
        const exists = sk_file !== undefined && existsSync(sk_file);
        const keys = naclKeyPair(exists ? naclSettings(context.config, { sk_file }) : undefined);
        secretsOf(context).add([keys.sk]);
        if (sk_file === undefined) return keys;
        if (existsSync(pk_file)) throw new ExecutionError(`${pk_file} exists already`);
        if (!exists) writeNew(hostOf(context), sk_file, keys.sk, 0o600);
        writeNew(hostOf(context), pk_file, keys.pk, 0o644);
        return exists ? `saved pk_file: ${pk_file}` : `saved sk_file:${sk_file}  pk_file: ${pk_file}`;
      },
    }),
  ];
}
