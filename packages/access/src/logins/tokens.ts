import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger, MasterConfig } from '@muster/config';
import {
  type AuditNote,
  type Caller,
  type controlMethods,
  type Login,
  makePrivateFolder,
  pause,
  writeFileDurably,
} from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';
import { sha256 } from './secrets.ts';

/** A frozen master neither answers nor closes its socket. */
const MASTER_PATIENCE_MS = 3000;
const DELIVERY_PERIOD_MS = 500;
/** While the master is away a token cannot be told from any other text, so anyone can leave a note. */
const MAX_NOTES = 10_000;
const NOTE = Buffer.from('{"version": 1}\n');
/** The form of a token, and of its hash. */
const HEX_256 = /^[\da-f]{64}$/;

/** `noted`: the master has not stored the end yet, but no salt-api of this master takes the token. */
export type Ending = 'stored' | 'noted' | 'unknown token';

export interface TokenParts {
  readonly config: Pick<MasterConfig, 'data_dir'>;
  readonly master: Caller<typeof controlMethods>;
  readonly log: Logger;
  audit(note: AuditNote): void;
}

const hashOf = (token: string): string => sha256(token).toString('hex');

/**
 * The tokens in the master's store, which holds only their hashes. When the master cannot store the end of one, a note
 * named after the hash is left on disk. Every salt-api of that master refuses a token that has a note, and removes the
 * note only once the master has removed the token.
 */
export class Tokens {
  readonly #folder: string;
  /** Notes that the disk did not take. */
  readonly #unwritten = new Set<string>();

  constructor(private readonly parts: TokenParts) {
    this.#folder = join(parts.config.data_dir, 'logouts');
  }

  async create(loginFor: (token: string) => Login): Promise<{ token: string; login: Login }> {
    const token = randomBytes(32).toString('hex');
    const login = loginFor(token);
    await this.parts.master.call('tokens.set', { hash: hashOf(token), login });
    return { token, login };
  }

  async find(token: string): Promise<Login | undefined> {
    const hash = hashOf(token);
    // The note is looked for first, since it goes only after the stored token has.
    if (this.#unwritten.has(hash) || existsSync(join(this.#folder, hash))) return undefined;
    return this.#stored(hash);
  }

  /** Rejects with `LOGOUT_NOT_STORED` if the end would not outlast this process. */
  async end(token: string, origin: string, reason?: string): Promise<Ending> {
    if (!HEX_256.test(token)) return 'unknown token';
    const hash = hashOf(token);
    const answered = new AbortController();
    const ending = await Promise.race([
      this.#remove(hash, origin, reason).catch(() => undefined),
      pause(MASTER_PATIENCE_MS, answered.signal),
    ]);
    answered.abort();
    if (ending) return ending;
    await this.#note(hash);
    return 'noted';
  }

  /** Hands the notes to the master whenever it answers, also those of earlier and other processes. Never rejects. */
  async deliverNotes(stopping: AbortSignal): Promise<void> {
    for (; !stopping.aborted; await pause(DELIVERY_PERIOD_MS, stopping)) {
      try {
        for (const hash of [...this.#unwritten, ...this.#written()]) {
          await this.#remove(hash, 'api', 'it was noted while the master was away');
          this.#unwritten.delete(hash);
          await rm(join(this.#folder, hash), { force: true });
        }
      } catch (error) {
        this.parts.log.debug(`A logout is not stored yet: ${messageOf(error)}`);
      }
    }
  }

  async #stored(hash: string): Promise<Login | undefined> {
    const { login } = await this.parts.master.call('tokens.get', { hash });
    return login && login.expire * 1000 > Date.now() ? login : undefined;
  }

  async #remove(hash: string, origin: string, reason: string | undefined): Promise<Ending> {
    const login = await this.#stored(hash);
    if (!login) return 'unknown token';
    await this.parts.master.call('tokens.set', { hash });
    this.parts.audit({ kind: 'logout', user: login.user, eauth: login.eauth, origin, reason });
    return 'stored';
  }

  #written(): string[] {
    try {
      return readdirSync(this.#folder).filter((name) => HEX_256.test(name));
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
      throw error;
    }
  }

  async #note(hash: string): Promise<void> {
    if (this.#unwritten.size < MAX_NOTES) this.#unwritten.add(hash);
    try {
      if (this.#written().length >= MAX_NOTES) throw new Error(`it holds ${MAX_NOTES} already`);
      makePrivateFolder(this.#folder);
      await writeFileDurably(join(this.#folder, hash), NOTE);
      this.#unwritten.delete(hash);
    } catch (error) {
      this.parts.log.error(`A logout could not be noted in ${this.#folder}: ${messageOf(error)}`);
      throw new MusterError(
        'LOGOUT_NOT_STORED',
        'Neither the master nor salt-api could store the logout, so the token may work again. Log out once more later.',
      );
    }
  }
}
