import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ExecutionError, findUser } from '@muster/host';
import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  moot,
  orElse,
  orReason,
} from '@muster/runtime';
import { type Plain, t } from '@muster/values';
import { editKeys, type KeyEdit, keyFrom, keysFromSource, keysIn } from './authorized-keys.ts';
import { KeyFile } from './key-file.ts';
import { fingerprintOf } from './keys.ts';
import {
  checkWantedHost,
  described,
  entriesFor,
  forgetHost,
  hostLabel,
  isAcceptable,
  knownHostsFile,
  scanHost,
  storeHost,
} from './known-hosts.ts';
import { hostParameters, keyParameters } from './parameters.ts';

async function authorizedFile(name: string, config: string): Promise<KeyFile> {
  const user = await findUser(name);
  if (!user) throw new ExecutionError(`there is no user '${name}'`);
  return KeyFile.of(user, config);
}

async function hostsFile(user: string | undefined, config: string | undefined): Promise<KeyFile> {
  const file = await knownHostsFile(user, config);
  if (!file) throw new ExecutionError(`there is no user '${user}'`);
  return file;
}

/** Saves an edit, and gives Salt's word for it. */
function saved({ host }: FunctionContext, file: KeyFile, { lines, outcomes }: KeyEdit, otherwise: string): string {
  if (outcomes.size === 0) return otherwise;
  file.write(host, lines);
  const all = [...outcomes.values()];
  return all.includes('Removed') ? 'Key removed' : all.includes('Updated') ? 'replace' : 'new';
}

function authorizedKeyFunctions(): ExecutionFunction[] {
  const { enc, comment, options, config, fingerprint_hash_type } = keyParameters();
  const [user, key] = [t.text, t.text];
  const keyParams = {
    user,
    key,
    enc,
    comment,
    options,
    config,
    cache_keys: moot('Keys are always read from the file.'),
    fingerprint_hash_type,
  };
  const fromFile = (verb: 'set' | 'rm', summary: string): ExecutionFunction =>
    defineFunction({
      name: `ssh.${verb}_auth_key_from_file`,
      summary,
      example: 'alice salt://keys/alice.pub',
      params: { user, source: t.text, config, saltenv: t.text.optional(), fingerprint_hash_type },
      run: ({ user, source, config, saltenv }, context) =>
        orElse(context, 'fail', async () => {
          const [file, keys] = [await authorizedFile(user, config), await keysFromSource(context, source, saltenv)];
          if (!keys) throw new ExecutionError(`${source} does not exist`);
          if (verb === 'set') return saved(context, file, editKeys(file.lines(), keys), 'no change');
          const isListed = (found: string): boolean => keys.some(({ key }) => key === found);
          return saved(context, file, editKeys(file.lines(), [], isListed), 'Key not present');
        }),
    });
  return [
    defineFunction({
      name: 'ssh.auth_keys',
      summary: 'Describe the keys that can log in as a user.',
      example: 'root',
      params: { user, config, fingerprint_hash_type },
      async run({ user, config, fingerprint_hash_type }) {
        const found = await findUser(user);
        const keys = found ? keysIn(KeyFile.of(found, config).lines()) : [];
        return Object.fromEntries(
          keys.map(({ key, ...rest }) => [key, { ...rest, fingerprint: fingerprintOf(key, fingerprint_hash_type) }]),
        );
      },
    }),
    defineFunction({
      name: 'ssh.check_key',
      summary: 'Say what setting a key would do: add, update or exists.',
      params: keyParams,
      async run(args) {
        if (!(await findUser(args.user))) return 'add';
        const file = await authorizedFile(args.user, args.config);
        const [outcome] = editKeys(file.lines(), [keyFrom(args.key, args)]).outcomes.values();
        return outcome === undefined ? 'exists' : outcome === 'New' ? 'add' : 'update';
      },
    }),
    defineFunction({
      name: 'ssh.set_auth_key',
      summary: 'Let a key log in as a user.',
      params: keyParams,
      run: (args, context) =>
        orElse(context, 'fail', async () => {
          const file = await authorizedFile(args.user, args.config);
          return saved(context, file, editKeys(file.lines(), [keyFrom(args.key, args)]), 'no change');
        }),
    }),
    defineFunction({
      name: 'ssh.rm_auth_key',
      summary: 'Stop a key from logging in as a user.',
      params: { user, key, config, fingerprint_hash_type },
      async run({ user, key, config }, context) {
        if (!(await findUser(user))) return 'Key not present';
        const file = await authorizedFile(user, config);
        const edit = editKeys(file.lines(), [], (found) => found === key);
        return saved(context, file, edit, 'Key not present');
      },
    }),
    fromFile('set', 'Let the keys in a file log in as a user.'),
    fromFile('rm', 'Stop the keys in a file from logging in as a user.'),
  ];
}

async function orErrorStatus(
  context: FunctionContext,
  work: () => Promise<Record<string, Plain | undefined>>,
): Promise<Plain> {
  const outcome = await orReason(context, work);
  return typeof outcome === 'string' ? { status: 'error', error: outcome } : outcome;
}

function knownHostFunctions(): ExecutionFunction[] {
  const { user, fingerprint, key, port, enc, config, hash_known_hosts, timeout, fingerprint_hash_type } =
    hostParameters();
  const hostname = t.text;
  return [
    defineFunction({
      name: 'ssh.get_known_host_entries',
      summary: "Describe a host's known keys, or return None.",
      example: 'root git.example.org',
      params: { user, hostname, config, port, fingerprint_hash_type },
      async run({ user, hostname, config, port, fingerprint_hash_type }) {
        const lines = (await hostsFile(user, config)).lines();
        return described(entriesFor(hostLabel(hostname, port), lines), fingerprint_hash_type);
      },
    }),
    defineFunction({
      name: 'ssh.recv_known_host_entries',
      summary: 'Ask a host for its keys. The result is None if it does not answer.',
      example: 'git.example.org',
      params: { hostname, enc, port, hash_known_hosts, timeout, fingerprint_hash_type },
      run: async (args, context) => described(await scanHost(context, args.hostname, args), args.fingerprint_hash_type),
    }),
    defineFunction({
      name: 'ssh.check_known_host',
      summary: "Say what storing a host's key would do: add, update or exists.",
      params: { user, hostname, key, fingerprint, config, port, fingerprint_hash_type },
      async run(args) {
        const entries = entriesFor(
          hostLabel(args.hostname, args.port),
          (await hostsFile(args.user, args.config)).lines(),
        );
        if (entries.length === 0) return 'add';
        return entries.some((entry) => isAcceptable(entry, args)) ? 'exists' : 'update';
      },
    }),
    defineFunction({
      name: 'ssh.set_known_host',
      summary: "Store a host's key.",
      params: { user, hostname, fingerprint, key, port, enc, config, hash_known_hosts, timeout, fingerprint_hash_type },
      run: (args, context) =>
        orErrorStatus(context, async () => {
          checkWantedHost(args);
          const file = await hostsFile(args.user, args.config);
          const known = entriesFor(hostLabel(args.hostname, args.port), file.lines());
          if (known.some((entry) => isAcceptable(entry, args)))
            return { status: 'exists', keys: known.map(({ key }) => key) };
          return { status: 'updated', ...(await storeHost(context, file, args.hostname, args)) };
        }),
    }),
    defineFunction({
      name: 'ssh.rm_known_host',
      summary: "Remove a host's keys.",
      params: { user, hostname, config, port },
      run: ({ user, hostname, config, port }, context) =>
        orErrorStatus(context, async () => {
          const [file, label] = [await hostsFile(user, config), hostLabel(hostname, port)];
          if (entriesFor(label, file.lines()).length > 0) forgetHost(context.host, file, label);
          return { status: 'removed', comment: `${file.path} has no key of ${hostname}` };
        }),
    }),
    defineFunction({
      name: 'ssh.host_keys',
      summary: "Return this machine's SSH host keys.",
      example: 'private=False',
      params: {
        keydir: t.text.defaultIfEmpty('/etc/ssh'),
        private: flag.default(true).about('Includes the private keys.'),
        certs: flag.default(true).about('Includes the certificates.'),
      },
      async run({ keydir, private: withPrivate, certs }) {
        const keys = new Map<string, string>();
        for (const name of (await readdir(keydir)).sort()) {
          const [, type, cert = '', pub = ''] = /^ssh_host_(.+)_key(-cert)?(\.pub)?$/.exec(name) ?? [];
          if (type === undefined || (!pub && !withPrivate) || (cert && !certs)) continue;
          keys.set(type + cert + pub, (await readFile(join(keydir, name), 'utf8')).trim());
        }
        return keys;
      },
    }),
  ];
}

export function sshFunctions(): ExecutionFunction[] {
  return [...authorizedKeyFunctions(), ...knownHostFunctions()];
}
