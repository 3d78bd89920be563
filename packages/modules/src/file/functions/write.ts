import { closeSync, readFileSync, readSync } from 'node:fs';
import { anyPath, encodeText, lookThrough, openToRead, storedText } from '@muster/host';
import {
  blankable,
  count,
  defineFunction,
  type ExecutionFunction,
  type MinionRuntime,
  seconds,
  texts,
} from '@muster/runtime';
import { Schema, str, t } from '@muster/values';

function endsInsideLine(path: string): boolean {
  const stats = lookThrough(path);
  if (!stats?.isFile() || stats.size === 0) return false;
  const descriptor = openToRead(path);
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
    put: (path: string, text: string, context: MinionRuntime) => void | Promise<void>,
  ) =>
    defineFunction({
      name,
      summary,
      example: "/etc/motd 'first line' 'second line'",
      params: { path: anyPath },
      rest: new Schema({ ...t.any.traits, verbatim: true }),
      options: { args: texts.optional().about('The lines, for those that would be read as keyword arguments.') },
      async run({ path, rest, args }, context) {
        const lines = args ?? rest.map((line) => str(line));
        await put(path, lines.map((line) => `${line}\n`).join(''), context);
        return `${verb} ${lines.length} lines to "${path}"`;
      },
    });
  return [
    writer('file.write', 'Replace what a file holds with some lines.', 'Wrote', (path, text, context) =>
      context.host.rewriteFile(path, encodeText(text)),
    ),
    writer('file.append', 'Add lines to the end of a file.', 'Wrote', (path, text, context) =>
      context.host.appendWhole(path, encodeText(endsInsideLine(path) ? `\n${text}` : text)),
    ),
    writer('file.prepend', 'Add lines to the start of a file.', 'Prepended', (path, text, context) => {
      const old = storedText(lookThrough(path) ? readFileSync(path) : Buffer.alloc(0), {});
      return context.host.rewriteFile(path, old.encode(text + old.text));
    }),
    defineFunction({
      name: 'file.seek_write',
      summary: 'Overwrite some bytes in the middle of a file, and return how many.',
      params: { path: anyPath, data: t.text, offset: count },
      run({ path, data, offset }, context) {
        const descriptor = context.host.fs.openSync(path, 'r+');
        try {
          return context.host.fs.writeSync(descriptor, data, offset);
        } finally {
          closeSync(descriptor);
        }
      },
    }),
    defineFunction({
      name: 'file.truncate',
      summary: 'Cut a file to a length.',
      params: { path: anyPath, length: count },
      run({ path, length }, context) {
        context.host.fs.truncateSync(path, length);
        return null;
      },
    }),
    defineFunction({
      name: 'file.touch',
      summary: 'Create an empty file, or set the times of one that exists.',
      params: { name: anyPath, atime: blankable(seconds), mtime: blankable(seconds) },
      run({ name, atime, mtime }, context) {
        context.host.touch(name, atime, mtime);
        return true;
      },
    }),
  ];
}
