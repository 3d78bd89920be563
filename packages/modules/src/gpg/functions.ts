import { readFileSync } from 'node:fs';
import { anyPath, ExecutionError } from '@muster/host';
import {
  blankable,
  count,
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  moot,
  oneOrMore,
  textList,
  withheld,
} from '@muster/runtime';
import { MusterError, messageOf, type Plain, str, t } from '@muster/values';
import { keyFromServer, keyserver, onlyKey } from './fetch.ts';
import { Keyring, keyIdentifier, keysInData, type Place, placeParams, TRUST_LEVELS, trustLevel } from './keyring.ts';
import { type Key, keyWith, shownKey } from './listing.ts';

const choice = { keyid: blankable(keyIdentifier), fingerprint: blankable(keyIdentifier) };
const { user, gnupghome, keyring } = placeParams;
const text = blankable(t.text.unlisted());
/** A line break would start another of gpg's parameters. */
const line = t.text.refined('one line', (given) => (/[\r\n]/.test(given) ? undefined : given));
const use_passphrase = flag.default(false).about("Uses the pillar's gpg_passphrase.");

function chosenId({ keyid, fingerprint }: { keyid: string | undefined; fingerprint: string | undefined }): string {
  const id = fingerprint ?? keyid;
  if (id === undefined || (keyid && fingerprint)) throw new ExecutionError('give either keyid or fingerprint');
  return id;
}

function dataOf(given: string | undefined, path: string | undefined): Buffer {
  if ((given === undefined) === (path === undefined)) throw new ExecutionError('give either the text or a file');
  return path === undefined ? Buffer.from(given ?? '') : readFileSync(path);
}

function passphraseOf({ pillar, services }: FunctionContext): string {
  const passphrase = pillar.get('gpg_passphrase');
  if (!passphrase) throw new ExecutionError('the pillar has no gpg_passphrase');
  services.secrets.withhold([str(passphrase)]);
  if (/[\r\n]/.test(str(passphrase))) throw new ExecutionError('gpg_passphrase must be one line');
  return str(passphrase);
}

/** Salt reports a failure as a false `res`. Here the job fails as well. */
async function reported(context: FunctionContext, work: () => Promise<Record<string, Plain>>): Promise<Plain> {
  try {
    return { res: true, ...(await work()) };
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    context.setRetcode(1, messageOf(error));
    return { res: false, message: messageOf(error) };
  }
}

async function heldKey(ring: Keyring, id: string, context: FunctionContext): Promise<Key> {
  const key = keyWith(await ring.keys(context), id);
  if (!key) throw new ExecutionError(`the key ${id} is not in the keyring`);
  return key;
}

function readers(kind: 'public' | 'secret'): ExecutionFunction[] {
  const infix = kind === 'secret' ? 'secret_' : '';
  const list = async (place: Place, context: FunctionContext): Promise<Key[]> => {
    const ring = await Keyring.at(context, place);
    return kind === 'secret' ? ring.secretKeys(context) : ring.keys(context, true);
  };
  return [
    defineFunction({
      name: `gpg.list_${infix}keys`,
      summary: `Describe the ${kind} keys of a keyring.`,
      params: placeParams,
      run: async (args, context) => (await list(args, context)).map(shownKey),
    }),
    defineFunction({
      name: `gpg.get_${infix}key`,
      summary: `Describe one ${kind} key, or return False.`,
      params: { ...choice, ...placeParams },
      async run(args, context) {
        const key = keyWith(await list(args, context), args.fingerprint ?? chosenId(args));
        return key ? shownKey(key) : false;
      },
    }),
  ];
}

function importers(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'gpg.read_key',
      summary: 'Describe the keys in a file or a text, without importing them.',
      params: { path: blankable(anyPath), text, fingerprint: choice.fingerprint, keyid: choice.keyid, user, gnupghome },
      async run(args, context) {
        const keys = await keysInData(context, dataOf(args.text, args.path));
        return keys.filter((key) => keyWith([key], args.fingerprint ?? args.keyid ?? '')).map(shownKey);
      },
    }),
    defineFunction({
      name: 'gpg.import_key',
      summary: 'Import the keys in a text or a file.',
      example: 'filename=/srv/release.asc',
      params: {
        text,
        filename: blankable(anyPath),
        ...placeParams,
        select: blankable(oneOrMore).about('Imports only these public keys.'),
      },
      run(args, context) {
        const whole = dataOf(args.text, args.filename);
        return reported(context, async () => {
          const chosen = args.select?.flatMap((id) => onlyKey(whole, keyIdentifier.read(id)) ?? []);
          if (chosen?.length === 0)
            return { message: 'None of the selected keys is there to import', fingerprints: [] };
          const data = chosen ? Buffer.concat(chosen) : whole;
          const mayBeSecret = !chosen && !whole.toString('latin1').trimStart().startsWith('-----BEGIN PGP PUBLIC');
          const taken = await (await Keyring.at(context, args)).import(
            context,
            data,
            mayBeSecret || whole.includes('PRIVATE KEY'),
          );
          const isNew = [...taken.values()].some((flags) => flags & 0xf);
          // Scripts compare these.
          return {
            message: isNew ? 'Successfully imported key(s).' : 'Key(s) already exist in keychain.',
            fingerprints: [...taken.keys()],
          };
        });
      },
    }),
    defineFunction({
      name: 'gpg.receive_keys',
      summary: 'Import keys from a key server.',
      params: { keyserver, keys: textList, ...placeParams },
      run: (args, context) =>
        reported(context, async () => {
          const ring = await Keyring.at(context, args);
          const message: string[] = [];
          for (const id of args.keys) {
            const taken = await ring.import(
              context,
              await keyFromServer(context, keyIdentifier.read(id), args.keyserver),
            );
            for (const [fingerprint, flags] of taken)
              message.push(
                `Key ${fingerprint} ${flags & 1 ? 'added to' : flags ? 'updated in' : 'already exists in'} keychain`,
              );
          }
          return { message };
        }),
    }),
  ];
}

function creator(): ExecutionFunction {
  return defineFunction({
    name: 'gpg.create_key',
    summary: 'Make a key pair.',
    params: {
      key_type: line.default('RSA'),
      key_length: count.default(3072),
      name_real: line.default('Autogenerated Key'),
      name_comment: line.default('Generated by Muster'),
      name_email: blankable(line),
      subkey_type: blankable(line),
      subkey_length: blankable(count),
      expire_date: blankable(line).about('Such as 2030-01-31 or 2y. By default it never expires.'),
      use_passphrase,
      ...placeParams,
    },
    run: (args, context) =>
      reported(context, async () => {
        const names = [
          'key_type',
          'key_length',
          'subkey_type',
          'subkey_length',
          'name_real',
          'name_comment',
          'name_email',
          'expire_date',
        ] as const;
        const lines = names.filter((name) => args[name]).map((name) => `${name.replace('_', '-')}: ${args[name]}`);
        lines.push(args.use_passphrase ? `passphrase: ${passphraseOf(context)}` : '%no-protection', '%commit\n');
        const ring = await Keyring.at(context, args);
        const status = await ring.mustRun(context, ['--status-fd', '1', '--gen-key'], lines.join('\n'), true);
        const [, fingerprint] = /^\[GNUPG:\] KEY_CREATED \w (\w+)/m.exec(status) ?? [];
        if (!fingerprint) throw new ExecutionError('gpg made no key');
        return { fingerprint, message: 'The key pair was made' };
      }),
  });
}

export function gpgFunctions(): ExecutionFunction[] {
  return [
    ...readers('public'),
    ...readers('secret'),
    ...importers(),
    creator(),
    defineFunction({
      name: 'gpg.delete_key',
      summary: 'Delete a key from a keyring.',
      params: {
        ...choice,
        delete_secret: flag.default(false).about('Deletes its secret key too. Without it, such a key stays.'),
        user,
        gnupghome,
        use_passphrase: moot('Deleting a key needs no passphrase.'),
        keyring,
      },
      run: (args, context) =>
        reported(context, async () => {
          const ring = await Keyring.at(context, args);
          const { fingerprint } = await heldKey(ring, chosenId(args), context);
          const hasSecret = keyWith(await ring.secretKeys(context), fingerprint) !== undefined;
          if (hasSecret && !args.delete_secret)
            throw new ExecutionError('it has a secret key, which delete_secret=True deletes too');
          await ring.delete(context, fingerprint, hasSecret);
          return { message: `${hasSecret ? 'Secret and public' : 'Public'} key for ${fingerprint} deleted` };
        }),
    }),
    defineFunction({
      name: 'gpg.trust_key',
      summary: "Set the trust in a key's owner.",
      example: 'keyid=E7F6FCECF7BFD13C trust_level=fully',
      params: { ...choice, trust_level: trustLevel, ...placeParams },
      run: (args, context) =>
        reported(context, async () => {
          const ring = await Keyring.at(context, args);
          const { fingerprint } = await heldKey(ring, chosenId(args), context);
          await ring.trust(context, fingerprint, args.trust_level);
          return { message: `Setting ownership trust to ${TRUST_LEVELS[args.trust_level][2]}.`, fingerprint };
        }),
    }),
    defineFunction({
      name: 'gpg.export_key',
      summary: 'Return keys as text under `comment`, or write them to a file.',
      params: {
        keyids: textList,
        secret: flag.default(false).about('Exports the secret keys.'),
        user,
        gnupghome,
        use_passphrase,
        output: blankable(anyPath),
        bare: flag.default(false).about('Returns the text alone, or False.'),
        keyring,
      },
      async run(args, context) {
        const { secret, output } = args;
        const unlocking = secret ? ['--pinentry-mode', 'loopback', '--passphrase-fd', '0'] : [];
        const words = [...unlocking, '--armor', secret ? '--export-secret-keys' : '--export', '--', ...args.keyids];
        const stdin = secret && args.use_passphrase ? passphraseOf(context) : '';
        const armoured = await (await Keyring.at(context, args)).mustRun(context, words, `${stdin}\n`);
        if (armoured === '') return args.bare ? false : { res: false };
        if (secret) withheld(context, armoured);
        if (output) await context.host.replaceFile(output, armoured, secret ? { mode: 0o600 } : {});
        return args.bare ? armoured : { res: true, comment: output ? `The keys were written to ${output}` : armoured };
      },
    }),
  ];
}
