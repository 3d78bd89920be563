import { createHash, randomBytes } from 'node:crypto';
import { closeSync, fchownSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { createFolders, type Logger, type MasterConfig } from '@muster/config';
import { shareWithUser } from '@muster/host';
import { removeFile } from '@muster/protocol';
import { messageOf, str } from '@muster/values';
import { type Account, findAccounts, isOwner } from '../gate/accounts.ts';
import type { Doorkeeper } from '../gate/doorkeeper.ts';

/** By this, a key of an earlier start is told from a wrong one. */
const PREFIX = 'muster-';

const digestOf = (key: string): string => createHash('sha256').update(key).digest('hex');

/** The keys that `LocalClient` reads from `cachedir/.USER_key`. They last until the master stops. */
export class UserKeys {
  /** By digest, so that the time of a lookup says nothing about a key. */
  readonly #accounts = new Map<string, Account>();

  constructor(
    private readonly config: MasterConfig,
    private readonly log: Logger,
  ) {}

  accountOf(key: string): Account | undefined {
    return this.#accounts.get(digestOf(key));
  }

  isOutdated(key: string): boolean {
    return key.startsWith(PREFIX) && !this.accountOf(key);
  }

  /** Root's clients read this one too. */
  async writeOwn(keeper: Doorkeeper): Promise<void> {
    const uid = process.getuid?.() ?? 0;
    createFolders(this.config.cachedir, 0o755);
    await this.#write({ uid, name: this.config.user ?? (await keeper.accounts.nameOf(uid)) ?? String(uid) });
  }

  /** Never rejects. */
  async writeForUsers(keeper: Doorkeeper): Promise<void> {
    const named = [...this.config.publisher_acl.keys()].map(str);
    if (named.length === 0) return;
    try {
      // A directory service may know a name that it does not list.
      const accounts = [...(await findAccounts()), ...(await findAccounts(...named))];
      for (const account of new Map(accounts.map((each) => [each.name, each])).values()) {
        if (!isOwner(account.uid) && (await keeper.rulesOf(account.name)).length > 0) await this.#write(account);
      }
    } catch (error) {
      this.log.warn(`Users of publisher_acl have no keys for Salt's Python library: ${messageOf(error)}`);
    }
  }

  async #write(account: Account): Promise<void> {
    const path = join(this.config.cachedir, `.${account.name}_key`);
    const key = PREFIX + randomBytes(32).toString('base64url');
    // A new file, since its user may have opened the old one to others, or replaced it with a link.
    removeFile(path);
    const file = openSync(path, 'wx', 0o600);
    try {
      if (process.getuid?.() === 0) fchownSync(file, account.uid, -1);
      else if (account.uid !== process.getuid?.()) await shareWithUser(file, account.uid);
      writeSync(file, key);
    } finally {
      closeSync(file);
    }
    this.#accounts.set(digestOf(key), account);
  }
}
