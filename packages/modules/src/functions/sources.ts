import { readFile } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { codeOf } from '@muster/values';
import { ExecutionError, NotSupportedError } from '../errors.ts';

/** `text` as the template engine renders it, or as it is when no engine is named. */
export function rendered(text: string, engine: string | undefined): string {
  if (engine) throw new NotSupportedError(`template=${engine}`);
  return text;
}

/** The contents of a file that is named by its path or URL, or `undefined` if there is no such file. */
export async function readSource(source: string): Promise<Buffer | undefined> {
  const [, scheme = 'file', path = source] = /^([a-z][a-z0-9+.-]*):\/\/(.*)$/is.exec(source) ?? [];
  if (scheme !== 'file') throw new NotSupportedError(`a ${scheme}:// source`);
  if (!isAbsolute(path)) throw new ExecutionError(`the source ${source} is not an absolute path`);
  return readFile(path).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  });
}
