// How a command says who runs it: as the user whom the kernel names, with a password (`-a`), or with the token that
// `-T` has left.
import { statSync } from 'node:fs';
import { Client, type MasterConnection, openAsCurrentUser, openAsUser } from '@muster/client';
import { type MasterConfig, withHome } from '@muster/config';
import { type Greeting, readFileIfPresent, replaceFileDurably } from '@muster/protocol';
import { codeOf, MusterError } from '@muster/values';
import { UsageError } from './exit.ts';
import type { AUTH_OPTIONS } from './options/common.ts';
import type { Given } from './options/table.ts';
import { ask } from './prompt.ts';

type AuthOptions = Given<typeof AUTH_OPTIONS>;

const PATIENCE_MS = 60_000;

/** One whose time is over is passed by, so that it does not shut a user out of their entry in `publisher_acl`. */
function savedToken(config: MasterConfig): string | undefined {
  const path = withHome(config.token_file);
  try {
    if (statSync(path).mtimeMs + config.token_expire * 1000 < Date.now()) return undefined;
  } catch (error) {
    // A service's account often has no home, or is run with another user's.
    if (['ENOENT', 'ENOTDIR', 'EACCES'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
  return readFileIfPresent(path)?.trim() || undefined;
}

async function logIn(
  config: MasterConfig,
  eauth: string,
  options: AuthOptions,
  as: Greeting,
): Promise<MasterConnection> {
  const username = options.username ?? (await ask('username'));
  const password = options.password ?? (await ask('password', { isSecret: true }));
  const greeting = { ...as, eauth, username, password, make_token: options.makeToken };
  const connection = await openAsUser(config, PATIENCE_MS, greeting);
  if (connection.token !== undefined) replaceFileDurably(withHome(config.token_file), connection.token);
  return connection;
}

function explainToken(config: MasterConfig): (error: unknown) => never {
  return (error) => {
    if (codeOf(error) !== 'NOT_LOGGED_IN') throw error;
    const advice = 'Log in with -a and -T, or remove the file';
    throw new MusterError('NOT_LOGGED_IN', `The token in ${withHome(config.token_file)} has ended. ${advice}`);
  };
}

async function open(config: MasterConfig, options: AuthOptions): Promise<MasterConnection> {
  const { auth: eauth, makeToken, username, password } = options;
  const wantsLogin = makeToken === true || username !== undefined || password !== undefined;
  const as = { sudo_user: process.getuid?.() === 0 ? process.env.SUDO_USER : undefined };
  if (eauth === undefined) {
    if (wantsLogin) throw new UsageError('-T, --username and --password need -a, which names the way to log in');
    if (config.sudo_acl && config.publisher_acl.size > 0 && as.sudo_user) return openAsUser(config, PATIENCE_MS, as);
    return openAsCurrentUser(config, PATIENCE_MS, () => ({ token: savedToken(config) })).catch(explainToken(config));
  }
  const token = wantsLogin ? undefined : savedToken(config);
  if (token === undefined) return logIn(config, eauth, options, as);
  return openAsUser(config, PATIENCE_MS, { ...as, token }).catch(explainToken(config));
}

export async function connectAs(config: MasterConfig, options: AuthOptions): Promise<Client> {
  return new Client(await open(config, options));
}
