import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';

export const hasGpg = spawnSync('gpg', ['--version']).status === 0;

/** Makes a key ring in `home`, and gives a function that encrypts for it. */
export function newKeyring(home, onFinished) {
  mkdirSync(home, { mode: 0o700, recursive: true });
  onFinished(() => void spawnSync('gpgconf', ['--homedir', home, '--kill', 'all']));
  const gpg = (args, input) =>
    execFileSync('gpg', ['--homedir', home, '--batch', ...args], { input, stdio: 'pipe', encoding: 'utf8' });
  gpg(['--passphrase', '', '--quick-generate-key', 'pillar', 'future-default']);
  return (text) => gpg(['--armor', '--encrypt', '--recipient', 'pillar'], text);
}
