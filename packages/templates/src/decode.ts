import { isUtf8 } from 'node:buffer';
import { RenderError } from './errors.ts';

/** The text of a template's file. Other encodings are refused: reading on would change names and passwords. */
export function decodeSource(contents: Buffer, path: string): string {
  if (isUtf8(contents)) return contents.toString();
  const lines = contents.toString('latin1').split('\n');
  const line = lines.findIndex((one) => !isUtf8(Buffer.from(one, 'latin1'))) + 1;
  throw new RenderError('the file is not in UTF-8: convert it, as with iconv', { source: { path, text: '' }, line });
}
