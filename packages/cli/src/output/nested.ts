import { isDict, isList, str, type Value } from '@muster/values';
import type { Style } from './style.ts';
import { shown, shownLines, sortedEntries } from './text.ts';

export const RULE = '----------';

/** Salt's default layout, starting `margin` columns in. */
export function nested(data: Value, { paint, failed }: Style, margin = 0): string {
  const lines: string[] = [];
  const keyColor = failed ? 'red' : 'cyan';

  function add(value: Value, depth: number, bullet: string): void {
    const pad = ' '.repeat(depth);
    if (isDict(value)) {
      if (depth > 0) lines.push(pad + paint(keyColor, RULE));
      for (const [key, member] of sortedEntries(value)) {
        lines.push(`${pad}${paint(keyColor, bullet + shown(key))}:`);
        add(member, depth + 4, '');
      }
    } else if (isList(value)) {
      for (const item of value) {
        const isContainer = isDict(item) || isList(item);
        if (isContainer) lines.push(pad + paint(failed ? 'red' : 'green', '|_'));
        add(item, isContainer ? depth + 2 : depth, isDict(item) ? '' : '- ');
      }
    } else if (typeof value === 'string' || value instanceof Uint8Array) {
      const hanging = ' '.repeat(bullet.length);
      shownLines(value).forEach((line, index) => {
        lines.push(pad + paint('green', (index === 0 ? bullet : hanging) + line));
      });
    } else {
      lines.push(pad + paint('lightYellow', bullet + str(value)));
    }
  }

  add(data, margin, '');
  return lines.join('\n');
}
