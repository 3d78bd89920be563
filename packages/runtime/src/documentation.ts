import { type Plain, repr, type Schema, toValue, type Value } from '@muster/values';
import type { Documented } from './callable.ts';

/** What a parameter is when it is not given, or `undefined` for one that is required. */
export function defaultOf({ traits: { fallback } }: Schema<unknown>): Value | undefined {
  return fallback && toValue((fallback.value ?? null) as Plain);
}

function declaration([name, schema]: [string, Schema<unknown>]): string {
  const fallback = defaultOf(schema);
  return fallback === undefined ? name : `${name}=${repr(fallback)}`;
}

function explanation([name, { traits }]: [string, Schema<unknown>]): string {
  const kind = traits.gap && (traits.gap === 'unsupported' ? 'not supported' : 'has no effect');
  return `    ${name} (${kind ?? traits.expects})${traits.description ? `: ${traits.description}` : ''}`;
}

const WIDTH = 100;

function wrapCall(name: string, parts: readonly string[]): string {
  const lines: string[] = [];
  let line = `${name}(`;
  parts.forEach((part, index) => {
    const separator = index === 0 ? '' : ' ';
    const text = index < parts.length - 1 ? `${part},` : part;
    if (line.length + text.length < WIDTH) line += separator + text;
    else {
      lines.push(line);
      line = `    ${text}`;
    }
  });
  return [...lines, `${line})`].join('\n');
}

/** The `sys.doc` page of a function, runner or state. `command` precedes its name in the example, if it is to have one. */
export function documentationOf(callable: Documented, command: string | null = "salt '*'"): string {
  if (callable.manual !== undefined) return callable.manual;
  const { name, summary, example, rest, keywords } = callable;
  const params = Object.entries(callable.params ?? {});
  const options = Object.entries(callable.options ?? {});
  const restMarker = rest ? ['*args'] : options.length > 0 ? ['*'] : [];
  const parts = [...params.map(declaration), ...restMarker, ...options.map(declaration)];
  const explained = [...params, ...(rest ? [['*args', rest] as [string, Schema<unknown>]] : []), ...options];
  const sections = [
    summary,
    wrapCall(name, keywords ? [...parts, '**kwargs'] : parts),
    explained.length > 0 ? `Arguments:\n${explained.map(explanation).join('\n')}` : '',
    command === null ? '' : `CLI Example:\n\n    ${[command, name, example].filter(Boolean).join(' ')}`,
  ];
  return sections.filter(Boolean).join('\n\n');
}
