import type { Rights } from '@muster/access';
import { callOf } from '@muster/protocol';
import type { Plain } from '@muster/values';
import type { ApiParts } from '../context.ts';

/** For passing over highstates that the user may not see. Each search by the master has a limit of its own. */
const SEARCH_MS = 2000;

/** The newest that the user may see. Without `allowed`, the lack of one does not mean that there has been none. */
export async function lastHighstate({ master }: ApiParts, rights: Rights, id: string): Promise<Plain> {
  const usual = await Promise.all(
    ['state.apply', 'state.highstate'].map((fun) => rights.viewOf({ calls: [callOf(fun)] })),
  );
  const allowed = usual.some((reach) => reach.has(id));
  const end = performance.now() + SEARCH_MS;
  for (let before: string | undefined; performance.now() < end; ) {
    const { found, gave_up } = await master.call('minions.highstate', { id, before });
    if (gave_up) break;
    if (!found) return { allowed, highstate: null };
    const { job, outcome, retcode, masked } = found;
    before = job.jid;
    if (!(await rights.viewOf(job)).has(id)) continue;
    const shown = masked === undefined || rights.owns(job) ? found.return : masked;
    return { allowed: true, highstate: { jid: job.jid, outcome, result: { return: shown, retcode } } };
  }
  return { allowed, highstate: null, searched_all: false };
}
