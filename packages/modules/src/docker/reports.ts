// What Salt adds to the engine's answers, and what others must not see of them.
import { type Observer, withheld } from '@muster/runtime';
import { isDict, isList, type Plain, toValue, type Value } from '@muster/values';
import type { JsonObject } from './engine.ts';

/** Gives the seconds since it was made. */
export function timer(): () => number {
  const start = performance.now();
  return () => (performance.now() - start) / 1000;
}

function humanSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return power === 0 ? `${bytes} bytes` : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGTP'[power - 1]}iB`;
}

export function withSizes(found: JsonObject): JsonObject {
  const shown = (key: string) => (typeof found[key] === 'number' ? humanSize(found[key]) : undefined);
  return { ...found, Size_Human: shown('Size'), VirtualSize_Human: shown('VirtualSize') };
}

export function withTimes({ Created, ...found }: JsonObject): JsonObject {
  const time = new Date(Number(Created) * 1000);
  const clock = new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  const zone = time.toLocaleTimeString('en-US', { timeZoneName: 'short' }).replace(/.*\s/, '');
  return { ...found, Time_Created_Epoch: Created, Time_Created_Local: `${clock.replace('T', ' ')} ${zone}` };
}

/** A variable of any name may hold a password, and so may the options of a log driver or of a volume. */
const PRIVATE_FIELDS: readonly Value[] = ['Env', 'LogConfig', 'Options'];

/** Keeps those fields, at any depth, for the job's starter alone. */
export function guarded(runtime: Observer, report: Plain): Value {
  const visit = (value: Value): void => {
    if (isList(value)) value.forEach(visit);
    if (!isDict(value)) return;
    for (const [key, member] of value) {
      const isPrivate = PRIVATE_FIELDS.includes(key) && (key !== 'Options' || value.has('Mountpoint'));
      if (isPrivate) withheld(runtime, member);
      else visit(member);
    }
  };
  const value = toValue(report);
  visit(value);
  return value;
}
