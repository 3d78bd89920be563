import { readFile } from 'node:fs/promises';
import { t } from '@muster/values';
import type { Authenticator, AuthenticatorParts } from './authenticator.ts';
import { isSameSecret } from './secrets.ts';

export function fileAuthenticator({ settings }: AuthenticatorParts): Authenticator {
  const path = t.text.readAt('^filename', settings.get('^filename'));
  return async (username, password) => {
    const lines = (await readFile(path, 'utf8')).split('\n').map((line) => line.trim().split(':'));
    const known = lines.find(([name]) => name === username)?.[1];
    return known !== undefined && isSameSecret(password, known) ? [] : undefined;
  };
}
