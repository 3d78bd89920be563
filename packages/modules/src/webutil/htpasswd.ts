import { readFileSync } from 'node:fs';
import {
  bareLinesOf,
  complaintOf,
  ExecutionError,
  lookThrough,
  operand,
  runTool,
  type ToolResult,
  tryQuery,
  tryTool,
} from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { t } from '@muster/values';

export const userName = t.text.refined('a name without a colon, a line break, or a first # or space', (name) =>
  /^(?![#\s])[^:\r\n\0]+$/.test(name) ? name : undefined,
);

export const password = t.text.secret();

/** A `c` would empty the file, so it is given only when there is none. */
export const hashOptions = t.text
  .refined('letters that choose a hash, such as B or BC10', (letters) =>
    /^-?c?((?:[mBdsp25]|[Cr] ?\d+$)*)c?$/.exec(letters)?.[1]?.replace(' ', ''),
  )
  .default('')
  .about("htpasswd's letters for the hash: B for bcrypt, m for MD5, s for SHA-1.");

export const runas = t.text.optional().about('The user that runs htpasswd.');

export interface Account {
  readonly file: string;
  readonly user: string;
  readonly runas: string | undefined;
}

const WRONG_PASSWORD = 3;

const textOf = (file: string): string => (lookThrough(file) ? readFileSync(file, 'utf8') : '');

export function storedHash({ file, user }: Account): string | undefined {
  const lines = bareLinesOf(textOf(file));
  return lines.find((line) => line.startsWith(`${user}:`))?.slice(user.length + 1);
}

/** htpasswd reads one line, so it would take the start of a longer password for all of it. */
function inputOf(text: string): string {
  if (/[\r\n\0]/.test(text)) throw new ExecutionError('A password cannot hold a line break');
  return `${text}\n`;
}

export async function isPassword(runtime: Observer, account: Account, text: string, options: string): Promise<boolean> {
  const hash = storedHash(account);
  // htpasswd cannot verify a password that is stored as plain text.
  if (hash === undefined || options.includes('p')) return hash === text;
  const result = await tryQuery(runtime, ['htpasswd', '-iv', operand(account.file, 'file'), account.user], {
    user: account.runas,
    stdin: inputOf(text),
  });
  if (result.retcode !== 0 && result.retcode !== WRONG_PASSWORD)
    throw new ExecutionError(`htpasswd failed: ${complaintOf(result)}`);
  return result.retcode === 0;
}

export async function setPassword(
  runtime: MinionRuntime,
  { file, user, runas }: Account,
  text: string,
  options: string,
): Promise<ToolResult> {
  const [path, stdin] = [operand(file, 'file'), inputOf(text)];
  // htpasswd would join a new user to an unfinished last line, and neither user could then log in.
  if (!/(^|\n)$/.test(textOf(file))) await runTool(runtime, ['tee', '-a', path], { user: runas, stdin: '\n' });
  return tryTool(runtime, ['htpasswd', `-i${lookThrough(file) ? '' : 'c'}${options}`, path, user], {
    user: runas,
    stdin,
  });
}

export function removeUser(runtime: MinionRuntime, { file, user, runas }: Account): Promise<ToolResult> {
  return tryTool(runtime, ['htpasswd', '-D', operand(file, 'file'), user], { user: runas });
}
