import { ExecutionError } from '@muster/host';
import type { Value } from '@muster/values';

/** The first and the last line of something, counted from 0. */
interface Span {
  readonly first: number;
  readonly last: number;
}

export interface Directive extends Span {
  readonly name: string;
  /** True for a flag, a number, text, or the lines of a script. */
  readonly value: Value;
}

export interface Block extends Span {
  readonly logs: readonly string[];
  readonly directives: readonly Directive[];
}

export const SCRIPTS = ['firstaction', 'lastaction', 'prerotate', 'postrotate', 'preremove'];

export function directiveValue(text: string): Value {
  const words = text.trim().replace(/\s+/g, ' ');
  return /^(0|-?[1-9]\d{0,14})$/.test(words) ? Number(words) : words || true;
}

/** The directives and blocks of one file, in order. */
export function parseLogrotate(lines: readonly string[], path: string): (Directive | Block)[] {
  const items: (Directive | Block)[] = [];
  let block: { logs: string[]; directives: Directive[]; first: number; isOpen: boolean } | undefined;
  const fault = (index: number, problem: string): Error => new ExecutionError(`${path}, line ${index + 1}: ${problem}`);
  for (let index = 0; index < lines.length; index++) {
    let line = lines[index]?.trim() ?? '';
    if (line === '' || line.startsWith('#')) continue;
    if (!block?.isOpen && (block || /^[/~"'{]/.test(line))) {
      block ??= { logs: [], directives: [], first: index, isOpen: false };
      const [, names = '', brace, rest = ''] = /^((?:"[^"]*"|'[^']*'|[^{"'])*)(\{)?(.*)$/s.exec(line) ?? [];
      for (const name of names.match(/"[^"]*"|'[^']*'|\S+/g) ?? [])
        block.logs.push(name.replace(/^(["'])(.*)\1$/, '$2'));
      block.isOpen = brace !== undefined;
      line = rest.trim();
      if (line === '' || line.startsWith('#')) continue;
      if (line !== '}' || !brace) throw fault(index, 'a directive must have a line of its own');
    }
    if (line.startsWith('}')) {
      if (!block) throw fault(index, 'this } closes no block');
      items.push({ logs: block.logs, directives: block.directives, first: block.first, last: index });
      block = undefined;
      continue;
    }
    const [, name, text = ''] = /^([a-z]+)(?:\s*=|\s|$)(.*)$/is.exec(line) ?? [];
    if (!name) throw fault(index, 'this is neither a directive nor the path of a log');
    const first = index;
    let value = directiveValue(text);
    if (SCRIPTS.includes(name)) {
      do index++;
      while (index < lines.length && !/^\s*endscript\b/.test(lines[index] ?? ''));
      if (index === lines.length) throw fault(first, `${name} has no endscript`);
      value = lines.slice(first + 1, index).map((each) => each.trim());
    }
    (block?.directives ?? items).push({ name, value, first, last: index });
  }
  if (block) throw fault(block.first, 'this block is not closed');
  return items;
}
