import { isatty } from 'node:tty';
import type { Client } from '@muster/client';
import { isOpen } from '@muster/protocol';
import { type Dict, isDict, isTruthy, str } from '@muster/values';
import { verdictOf } from '../output/highstate.ts';
import type { Printer } from '../output/printer.ts';
import { shown } from '../output/text.ts';
import { STDERR, STDOUT, write } from '../terminal.ts';
import { clearProgress } from './progress.ts';
import type { Watcher } from './run.ts';

/** With more minions the lines would be too many to read, and each is an event for the master to store. */
const MAX_LIVE_MINIONS = 25;

/** Only for a person at a terminal who has not asked for a format. */
export function showsLiveStates(fun: string, { format }: Printer): boolean {
  return fun.startsWith('state.') && (format ?? 'highstate') === 'highstate' && isatty(STDOUT) && isatty(STDERR);
}

/** By the prefix that names a minion. */
const finishedCounts = new Map<string, number>();

export function showFinishedState({ style }: Printer, prefix: string, state: Dict, total: number): void {
  const result = state.get('result') ?? null;
  const { word, color } = verdictOf({
    result: result === null ? null : isTruthy(result),
    changed: isTruthy(state.get('changes') ?? null),
  });
  // Not `__run_num__`, which skips a number where a state reacts to a watch.
  const count = ((finishedCounts.get(prefix) ?? 0) % total) + 1;
  finishedCounts.set(prefix, count);
  const position = String(count).padStart(String(total).length);
  const name = shown(state.get('__id__') ?? state.get('name') ?? '').split('\n')[0];
  clearProgress();
  write(STDERR, `${prefix}[${position}/${total}] ${style.paint(color, word.padEnd(7))} ${name}\n`);
}

/** Shows each state of a job as it finishes. `width` says on how many minions it runs at a time, unless that was asked for. */
export function withLiveStates(client: Client, printer: Printer, width?: () => Promise<number>): Watcher {
  let since: string | undefined;
  return {
    async start(start) {
      const [cursor, minions = 0] = await Promise.all([client.eventCursor(), width?.()]);
      since = cursor;
      return start({ progress: minions <= MAX_LIVE_MINIONS });
    },
    async *follow(jid, options) {
      const reported = new Set<string>();
      const over = new AbortController();
      const watch = async (): Promise<void> => {
        const events = client.events({ tag: `salt/job/${jid}/prog/*`, since, signal: over.signal });
        for await (const { data } of events) {
          const [id, body] = [str(data.get('id') ?? ''), data.get('data')];
          const state = isDict(body) ? body.get('ret') : undefined;
          if (!isDict(body) || !isDict(state) || reported.has(id)) continue;
          showFinishedState(printer, `${shown(id)}: `, state, Number(body.get('len')));
        }
      };
      // The report at the end has everything, so losing these lines loses nothing.
      watch().catch(() => {});
      try {
        for await (const change of client.follow(jid, options)) {
          if (!isOpen(change.outcome)) reported.add(change.id);
          yield change;
        }
      } finally {
        over.abort();
      }
    },
  };
}
