import { closeSync, readSync, statSync } from 'node:fs';
import type { Host } from '@muster/host';
import { type Poll, searches } from '@muster/runtime';
import { type Dict, str, t } from '@muster/values';

const MOST_BYTES_PER_POLL = 4 * 1024 * 1024;

function bytesAt({ fs }: Host, file: string, offset: number, length: number): Buffer {
  const [fd, buffer] = [fs.openSync(file, 'r'), Buffer.alloc(length)];
  try {
    return buffer.subarray(0, readSync(fd, buffer, 0, length, offset));
  } finally {
    closeSync(fd);
  }
}

/** Follows a file from its present end, also when it is rotated or emptied. */
export function logBeacon(settings: Dict): Poll {
  const { file, tags } = t.record({ file: t.text, tags: t.dict }).read(settings);
  const patterns = [...tags].map(([tag, own]) => ({
    tag: str(tag),
    pattern: t.record({ regex: t.text }).readAt(str(tag), own).regex,
  }));
  const starting = (pattern: string): string => pattern.replace(/^(\(\?[a-z]+\))?(.*)$/s, '$1\\A(?:$2)');
  for (const { pattern } of patterns) searches(starting(pattern), '');
  let place: { inode: number; offset: number } | undefined;
  return ({ host }) => {
    const { ino: inode = 0, size = 0 } = statSync(file, { throwIfNoEntry: false }) ?? {};
    place ??= { inode, offset: size };
    if (place.inode !== inode || size < place.offset) place = { inode, offset: 0 };
    if (size === place.offset) return [];
    const bytes = bytesAt(host, file, place.offset, Math.min(size - place.offset, MOST_BYTES_PER_POLL));
    // A line that is still being written waits for its end.
    const whole = bytes.lastIndexOf('\n') + 1 || (bytes.length === MOST_BYTES_PER_POLL ? bytes.length : 0);
    place.offset += whole;
    const lines =
      whole === 0
        ? []
        : bytes
            .toString('utf8', 0, whole)
            .replace(/\r?\n$/, '')
            .split(/\r?\n/);
    return lines.flatMap((raw) =>
      patterns
        .filter(({ pattern }) => searches(starting(pattern), raw))
        .map(({ tag }) => ({ tag, data: { match: 'yes', raw, error: '' } })),
    );
  };
}
