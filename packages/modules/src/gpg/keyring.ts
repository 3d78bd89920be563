// The driver for gpg. It runs as the keyring's user, and looking at a keyring creates nothing.
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import {
  anyPath,
  complaintOf,
  ExecutionError,
  filesBelow,
  findUser,
  isFile,
  isFolder,
  runQuery,
  tryTool,
  type User,
  when,
} from '@muster/host';
import { blankable, type MinionRuntime, type Observer } from '@muster/runtime';
import { type InferFields, type Schema, t } from '@muster/values';
import { type Key, parseListing } from './listing.ts';

export const placeParams = {
  user: blankable(t.text).about(
    "Whose keys they are. With salt, they are those of the gpg renderer's default gpgkeys.",
  ),
  gnupghome: blankable(anyPath).about("By default GNUPGHOME, or the user's .gnupg."),
  keyring: blankable(anyPath).about('A keyring file, in place of the default one.'),
};
export type Place = Partial<InferFields<typeof placeParams>>;

export const keyIdentifier: Schema<string> = t.text.refined("a key's id or fingerprint, in hexadecimal", (text) => {
  const digits = text.replace(/^0x|\s/gi, '').toUpperCase();
  return /^([0-9A-F]{8}|[0-9A-F]{16}|[0-9A-F]{40}|[0-9A-F]{64})$/.test(digits) ? digits : undefined;
});

/** For each level: its number in `--import-ownertrust`, its letters in a listing, and Salt's words for it. */
export const TRUST_LEVELS = {
  expired: [1, 'e', 'Expired'],
  unknown: [2, 'q-', 'Unknown'],
  not_trusted: [3, 'n', 'Not Trusted'],
  marginally: [4, 'm', 'Marginally'],
  fully: [5, 'f', 'Fully Trusted'],
  ultimately: [6, 'u', 'Ultimately Trusted'],
} as const;
export type TrustLevel = keyof typeof TRUST_LEVELS;
export const trustLevel: Schema<TrustLevel> = t.oneOf(Object.keys(TRUST_LEVELS) as TrustLevel[]);

const TIMEOUT_MS = 300_000;
const GPG = ['gpg', '--batch', '--no-tty', '--display-charset', 'utf-8'];
/** Without options of its own, gpg makes no home. With this model, it makes no database of trust. */
const TRACELESS = ['--no-options', '--no-autostart', '--lock-never', '--trust-model', 'always'];
/** Where there is no such database, gpg would die looking up the trust in an expired key. */
const WITHOUT_TRUST = '--no-expensive-trust-checks';

/** The keys in some text or bytes, which are imported nowhere. */
export async function keysInData(runtime: Observer, stdin: string | Uint8Array): Promise<Key[]> {
  const showing = [
    '--homedir',
    '/nonexistent',
    '--no-keyring',
    '--with-colons',
    '--import-options',
    'show-only',
    '--import',
  ];
  return parseListing(await runQuery(runtime, [...GPG, ...TRACELESS, WITHOUT_TRUST, ...showing], { stdin }));
}

export class Keyring {
  private constructor(
    readonly home: string,
    readonly file: string | undefined,
    private readonly owner: User | undefined,
  ) {}

  static async at({ config, runas }: Observer, { user = runas, gnupghome, keyring }: Place): Promise<Keyring> {
    const isRenderers = user === 'salt' && gnupghome === undefined;
    const owner = user === undefined || isRenderers ? undefined : await findUser(user);
    if (!owner && user !== undefined && user !== 'salt') throw new ExecutionError(`there is no user '${user}'`);
    const usual = owner ? join(owner.home, '.gnupg') : process.env.GNUPGHOME || join(homedir(), '.gnupg');
    const home = resolve(gnupghome ?? (isRenderers ? join(config.config_dir, 'gpgkeys') : usual));
    return new Keyring(home, keyring && resolve(home, keyring), owner);
  }

  #command(words: readonly string[]): string[] {
    const keyring = this.file ? ['--no-default-keyring', '--keyring', this.file] : [];
    return [...GPG, '--homedir', this.home, ...keyring, ...words];
  }

  #options(stdin?: string | Uint8Array) {
    return { user: this.owner?.name, stdin, timeoutMs: TIMEOUT_MS };
  }

  /** Only secret keys need gpg's agent, which stays running once it is started. */
  get #hasSecrets(): boolean {
    const folder = join(this.home, 'private-keys-v1.d');
    return isFile(join(this.home, 'secring.gpg')) || (isFolder(folder) && filesBelow(folder).length > 0);
  }

  get #exists(): boolean {
    const usual = ['pubring.kbx', 'pubring.gpg', 'public-keys.d/pubring.db'].map((name) => join(this.home, name));
    // One that cannot be looked at throws, and is not taken for empty.
    return (this.file ? [this.file] : usual).some(isFile);
  }

  /** Validity has to be worked out and stored, so a plan goes without it. */
  async keys(runtime: Observer, withValidity = false): Promise<Key[]> {
    if (!this.#exists) return [];
    // The keys may be with keyboxd, which only the home's own options would say.
    const isServed = !this.file && isFolder(join(this.home, 'public-keys.d'));
    const manner = withValidity && isFolder(this.home) ? [] : isServed ? TRACELESS.slice(-2) : TRACELESS;
    const trust = when(manner.length > 0 && !isFile(join(this.home, 'trustdb.gpg')), WITHOUT_TRUST);
    return parseListing(
      await runQuery(runtime, this.#command([...manner, ...trust, '--with-colons', '--list-keys']), this.#options()),
    );
  }

  async secretKeys(runtime: Observer): Promise<Key[]> {
    if (!this.#exists || !this.#hasSecrets) return [];
    return parseListing(
      await runQuery(runtime, this.#command(['--with-colons', '--list-secret-keys']), this.#options()),
    );
  }

  /** Runs a command that may change the keyring, which is made first. */
  run(runtime: MinionRuntime, words: readonly string[], stdin?: string | Uint8Array, needsAgent = false) {
    const { host } = runtime;
    host.makeFolders(this.home, { uid: this.owner?.uid, gid: this.owner?.gid, mode: 0o700 });
    if (this.file && !isFolder(dirname(this.file)))
      throw new ExecutionError(`${dirname(this.file)} is not a directory`);
    const isAgentUsed =
      needsAgent ||
      this.#hasSecrets ||
      isFolder(join(this.home, 'public-keys.d')) ||
      isFile(join(this.home, 'common.conf'));
    return tryTool(
      runtime,
      this.#command([...(isAgentUsed ? [] : ['--no-autostart']), ...words]),
      this.#options(stdin),
    );
  }

  async mustRun(
    runtime: MinionRuntime,
    words: readonly string[],
    stdin?: string | Uint8Array,
    needsAgent = false,
  ): Promise<string> {
    const result = await this.run(runtime, words, stdin, needsAgent);
    if (result.retcode !== 0) throw new ExecutionError(`gpg failed: ${complaintOf(result)}`);
    return result.stdout;
  }

  /** Gives the fingerprint of each key that gpg took, and its flags of what was new: none for a key that was there. */
  async import(runtime: MinionRuntime, data: string | Uint8Array, mayBeSecret = false): Promise<Map<string, number>> {
    const status = await this.mustRun(runtime, ['--status-fd', '1', '--import'], data, mayBeSecret);
    const taken = new Map<string, number>();
    for (const [, flags, fingerprint = ''] of status.matchAll(/^\[GNUPG:\] IMPORT_OK (\d+) (\w+)/gm))
      taken.set(fingerprint, (taken.get(fingerprint) ?? 0) | Number(flags));
    if (taken.size === 0) throw new ExecutionError('gpg imported nothing. It skips a key that has no user ID');
    return taken;
  }

  async trust(runtime: MinionRuntime, fingerprint: string, level: TrustLevel): Promise<void> {
    await this.mustRun(runtime, ['--import-ownertrust'], `${fingerprint}:${TRUST_LEVELS[level][0]}:\n`);
  }

  async delete(runtime: MinionRuntime, fingerprint: string, withSecret = false): Promise<void> {
    await this.mustRun(runtime, [
      '--yes',
      withSecret ? '--delete-secret-and-public-key' : '--delete-keys',
      fingerprint,
    ]);
  }
}
