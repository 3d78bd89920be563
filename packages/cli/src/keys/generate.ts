import { lstatSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFolders } from '@muster/config';
import { generateIdentity } from '@muster/protocol';
import { MusterError } from '@muster/values';

/** Writes NAME.pem and NAME.pub, and gives the public key. */
export function generateKeyFiles(folder: string, name: string): string {
  const [privatePath, publicPath] = [join(folder, `${name}.pem`), join(folder, `${name}.pub`)];
  const taken = [privatePath, publicPath].find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken) throw new MusterError('KEY_EXISTS', `${taken} exists, and a key is never overwritten`);
  const { privatePem, publicPem } = generateIdentity();
  createFolders(folder);
  writeFileSync(privatePath, privatePem, { flag: 'wx', mode: 0o400 });
  writeFileSync(publicPath, publicPem, { flag: 'wx', mode: 0o644 });
  return publicPem;
}
