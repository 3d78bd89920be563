import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PermanentFailure } from './failure.ts';
import { defaultSocketFolder, type Host, type Link } from './link.ts';

/** `host:port:database:user:password`, where a backslash takes the next character as it is. */
const LINE = new RegExp(`^${Array(5).fill(String.raw`((?:\\.|\\$|[^\\:])*)`).join(':')}`);

const unescaped = (field: string): string => field.replace(/\\(.)/g, '$1');

function passwordIn(text: string, wanted: readonly string[]): string | undefined {
  for (const line of text.split(/\r*\n/).filter((each) => !each.startsWith('#'))) {
    const fields = LINE.exec(line)?.slice(1);
    if (fields && wanted.every((value, index) => fields[index] === '*' || unescaped(fields[index] ?? '') === value))
      return unescaped(fields[4] ?? '');
  }
  return undefined;
}

/** The file is read at each call, so that a new password needs no restart. */
export function passwordFor({ parameters, home, dbname, user }: Link, { name, address, port }: Host): string {
  if (parameters.password) return parameters.password;
  const path = parameters.passfile || join(home, '.pgpass');
  const missing = (why: string): Error =>
    new PermanentFailure(`it asks for a password. The URL and PGPASSWORD have none, and ${path} ${why}`);
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch {
    throw missing('cannot be read');
  }
  if (statSync(path).mode & 0o077) throw missing('does not count until its mode is 600');
  const host = name === defaultSocketFolder() ? 'localhost' : name || address;
  const password = passwordIn(text, [host, String(port), dbname, user]);
  if (!password) throw missing('has none for it');
  return password;
}
