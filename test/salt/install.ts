import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const RELEASES = ['3006', '3008'];

/** What the tests of borrowing need beside Salt. 3008 has left the modules of these extensions out. */
const EXTRAS = { 3006: ['mako'], 3008: ['mako', 'saltext-apache', 'saltext-zfs'] };

/** Installs each release from PyPI, unless SALT_VENVS names a folder that has them as s3006 and s3008. */
export default async function install({ provide }) {
  const folder = process.env.SALT_VENVS ?? mkdtempSync(join(tmpdir(), 'salt-venvs-'));
  provide('venvs', folder);
  if (process.env.SALT_VENVS) return undefined;
  const installOne = async (release) => {
    const venv = join(folder, `s${release}`);
    await promisify(execFile)('python3', ['-m', 'venv', venv]);
    await promisify(execFile)(join(venv, 'bin/pip'), ['install', '--quiet', `salt==${release}.*`, ...EXTRAS[release]]);
  };
  await Promise.all(RELEASES.map(installOne));
  return () => rmSync(folder, { recursive: true, force: true });
}
