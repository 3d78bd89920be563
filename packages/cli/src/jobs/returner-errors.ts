import type { Client, Verdict } from '@muster/client';
import { pause, tags } from '@muster/protocol';
import { type Dict, str } from '@muster/values';
import { warn } from '../terminal.ts';

/** A minion tells of a missing returner just before it returns, and the two reach us by different reads. */
const LAST_WORDS_MS = 100;

/**
 * Listens for returners that fail. What it gives warns of those in the jobs of these verdicts. Nobody waits for a
 * returner, so a later failure is only on the event bus and in the logs.
 */
export async function watchReturners(client: Client): Promise<(verdicts: readonly Verdict[]) => Promise<void>> {
  const [errors, ending] = [[] as Dict[], new AbortController()];
  const listen = async (since: string): Promise<void> => {
    for await (const { data } of client.events({ tag: tags.returnerError('*', '*'), since, signal: ending.signal }))
      errors.push(data);
  };
  // A user may have the right to the job, and none to the bus.
  await client.eventCursor().then(
    (since) => void listen(since).catch(() => {}),
    () => {},
  );
  return async (verdicts) => {
    await pause(LAST_WORDS_MS);
    ending.abort();
    const jids = new Set(verdicts.map(({ jid }) => jid));
    for (const data of errors) {
      const [jid, id, returner, error] = ['jid', 'id', 'returner', 'error'].map((key) => str(data.get(key) ?? ''));
      if (jids.has(jid))
        warn(`${id}: the returner ${returner} did not get the return: ${error}`.replace(/\p{Cc}/gu, ' '));
    }
  };
}
