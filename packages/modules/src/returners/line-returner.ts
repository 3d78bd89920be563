import type { MinionRuntime, Returner } from '@muster/runtime';
import { type Dict, type Fields, type InferRecord, t } from '@muster/values';
import { lineOf, lineOfReturn, returnerSettings } from './settings.ts';

interface Definition<F extends Fields> {
  readonly name: string;
  /** Ends the sentence "Write each return as a line of JSON". */
  readonly where: string;
  readonly settings: F;
  write(runtime: MinionRuntime, settings: InferRecord<F>, lines: string): Promise<void>;
}

/** A returner that writes each return or event as one line of JSON. */
export function lineReturner<F extends Fields>({ name, where, settings, write }: Definition<F>): Returner {
  const read = (runtime: MinionRuntime, jobReturn?: Dict) =>
    t.record(settings).readAt(name, returnerSettings(runtime, name, Object.keys(settings), jobReturn));
  return {
    name,
    functions: [
      { name: `${name}.event_return`, summary: `Write each event as a line of JSON ${where}.` },
      { name: `${name}.returner`, summary: `Write each return as a line of JSON ${where}.` },
    ],
    send: (runtime, jobReturn) => write(runtime, read(runtime, jobReturn), lineOfReturn(jobReturn)),
    sendEvents: (runtime, events) => write(runtime, read(runtime), events.map(lineOf).join('')),
  };
}
