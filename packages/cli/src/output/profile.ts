import { type Dict, isDict, str, type Value } from '@muster/values';
import { nested } from './nested.ts';
import type { Style } from './style.ts';
import { table } from './table.ts';

const LABELS = ['name', 'mod.fun', 'duration (ms)'];
const LONGEST_NAME = 50;

function isStateRun(returned: Value): returned is Dict {
  return isDict(returned) && [...returned].every(([tag, state]) => str(tag).includes('_|-') && isDict(state));
}

function rowOf([tag, state]: [Value, Value]): { name: string; fun: string; duration: number } {
  const field = (key: string): Value | undefined => (isDict(state) ? state.get(key) : undefined);
  const name = str(field('name') ?? field('__id__') ?? '<>').replace(/\s+/g, ' ');
  const parts = str(tag).split('_|-');
  return {
    name: name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 3)}...` : name,
    fun: `${parts[0]}.${parts.at(-1)}`,
    duration: Number.parseFloat(str(field('duration') ?? -1)),
  };
}

/** How long each state took, with the slowest last. A return that is not a state run, such as an error, is shown as usual. */
export function profile(data: Value, style: Style): string {
  if (!isDict(data)) return nested(data, style);
  // An orchestration has its states one level down.
  const inner = data.get('data');
  const returns = [...(isDict(inner) && data.has('outputter') ? inner : data)];
  const others = new Map(returns.filter(([, returned]) => !isStateRun(returned)));
  const states = returns.flatMap(([, returned]) => (isStateRun(returned) ? [...returned].map(rowOf) : []));
  const rows = states
    .sort((a, b) => a.duration - b.duration)
    .map(({ name, fun, duration }) => [name, fun, duration.toFixed(4).padStart('duration (ms)'.length)]);
  const parts = [
    others.size > 0 && nested(others, style),
    others.size < returns.length && table([LABELS, ...rows], style),
  ];
  return parts.filter(Boolean).join('\n');
}
