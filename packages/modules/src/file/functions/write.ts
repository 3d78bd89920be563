import { closeSync, openSync, readFileSync, readSync, truncateSync, writeSync } from 'node:fs';
import { anyPath, appendWhole, encodeText, lookThrough, rewriteFile, storedText, touch } from '@muster/host';
import { blankable, count, defineFunction, type ExecutionFunction, seconds, texts } from '@muster/runtime';
import { Schema, str, t } from '@muster/values';

function endsInsideLine(path: string): boolean {
  const stats = lookThrough(path);
  if (!stats?.isFile() || stats.size === 0) return false;
  const descriptor = openSync(path, 'r');
  try {
    const last = Buffer.alloc(1);
    return readSync(descriptor, last, 0, 1, stats.size - 1) === 1 && last[0] !== 0x0a;
  } finally {
    closeSync(descriptor);
  }
}

export function writingFunctions(): ExecutionFunction[] {
  const writer = (
    name: string,
    summary: string,
    verb: string,
    put: (path: string, text: string) => void | Promise<void>,
  ) =>
    defineFunction({
      name,
      summary,
      example: "/etc/motd 'first line' 'second line'",
      params: { path: anyPath },
      rest: new Schema({ ...t.any.traits, verbatim: true }),
      options: { args: texts.optional().about('The lines, for those that would be read as keyword arguments.') },
      async run({ path, rest, args }) {
        const lines = args ?? rest.map((line) => str(line));
        await put(path, lines.map((line) => `${line}\n`).join(''));
        return `${verb} ${lines.length} lines to "${path}"`;
      },
    });
  return [
    writer('file.write', 'Replace what a file holds with some lines.', 'Wrote', (path, text) =>
      rewriteFile(path, encodeText(text)),
    ),
    writer('file.append', 'Add lines to the end of a file.', 'Wrote', (path, text) =>
      appendWhole(path, encodeText(endsInsideLine(path) ? `\n${text}` : text)),
    ),
    writer('file.prepend', 'Add lines to the start of a file.', 'Prepended', (path, text) => {
      const old = storedText(lookThrough(path) ? readFileSync(path) : Buffer.alloc(0), {});
      return rewriteFile(path, old.encode(text + old.text));
    }),
    defineFunction({
      name: 'file.seek_write',
      summary: 'Overwrite some bytes in the middle of a file, and return how many.',
      params: { path: anyPath, data: t.text, offset: count },
      run({ path, data, offset }) {
        const descriptor = openSync(path, 'r+');
        try {
          return writeSync(descriptor, data, offset);
        } finally {
          closeSync(descriptor);
        }
      },
    }),
    defineFunction({
      name: 'file.truncate',
      summary: 'Cut a file to a length.',
      params: { path: anyPath, length: count },
      run({ path, length }) {
        truncateSync(path, length);
        return null;
      },
    }),
    defineFunction({
      name: 'file.touch',
      summary: 'Create an empty file, or set the times of one that exists.',
      params: { name: anyPath, atime: blankable(seconds), mtime: blankable(seconds) },
      run({ name, atime, mtime }) {
        touch(name, atime, mtime);
        return true;
      },
    }),
  ];
}
