import { callOf, decode, type Outcome } from '@muster/protocol';
import { compareText, dict, str, t } from '@muster/values';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { JobRequest } from '../jobs/drafting.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import type { EncodedOutcome, Store, Write } from '../store/store.ts';
import { type ReadingParts, type Selection, standingsOf } from './standings.ts';

export interface CheckParts extends ReadingParts {
  readonly store: Pick<Store, 'drift' | 'job'>;
  readonly dispatcher: Pick<Dispatcher, 'publish'>;
  readonly ledger: Pick<JobLedger, 'followEncoded'>;
}

export type CheckRequest = Omit<JobRequest, 'calls' | 'multi' | 'yields'>;

export const UNDECIDED = 'It is not known whether the target selects it, since its grains or pillar are missing.';
export const NO_KEY = 'It has no accepted key.';

const WHY_NOT_CHECKED: Partial<Record<Outcome, string>> = {
  not_connected: 'It is not connected.',
  not_delivered: 'It did not take the check.',
  lost: 'It went away during the check.',
  interrupted: 'The check was interrupted.',
  undecided: UNDECIDED,
  not_matched: 'The target does not hold by its own grains or pillar.',
};
/** A minion says in few words why it has made no run. */
const MAX_REFUSAL_BYTES = 4096;

/** Starts a dry highstate that gives way to real runs. With `terse`, returns leave out the states with nothing to do. */
export function startCheck(
  { dispatcher }: Pick<CheckParts, 'dispatcher'>,
  request: CheckRequest,
  { terse, alongside }: { terse?: true; alongside?: readonly Write[] } = {},
): ReturnType<Dispatcher['publish']> {
  const calls = [callOf('state.apply', [], dict({ test: true, terse }))];
  return dispatcher.publish({ ...request, calls, multi: false, yields: true }, alongside);
}

function whyNotChecked({ outcome, result }: EncodedOutcome): string {
  const known = WHY_NOT_CHECKED[outcome];
  if (known) return known;
  const stored = result ? t.dict.read(decode(result)) : undefined;
  const said = stored?.get('masked') ?? stored?.get('return');
  return `It made no whole dry run${said ? `: ${[said].flat().map(str).join(' ')}` : '.'}`;
}

/** Waits for a check to end. Gives its minions, of which those without a record from since its start are unknown. */
export async function awaitCheck(
  parts: CheckParts,
  { jid, missing }: { jid: string; missing: readonly string[] },
): Promise<Selection> {
  const startedAt = (await parts.store.job(jid))?.createdAt ?? Number.POSITIVE_INFINITY;
  const outcomes = new Map<string, EncodedOutcome>();
  for await (const page of parts.ledger.followEncoded(jid)) {
    for (const { id, outcome, result } of page)
      outcomes.set(id, { id, outcome, result: result && result.length <= MAX_REFUSAL_BYTES ? result : null });
  }
  const minions = [...outcomes.keys()].sort(compareText);
  const unknown = new Map(missing.map((id) => [id, NO_KEY]));
  for (const { id, head } of await standingsOf(parts, { minions })) {
    const isChecked = head !== undefined && (head.jid === jid || head.checked >= startedAt);
    if (!isChecked) unknown.set(id, whyNotChecked(outcomes.get(id) as EncodedOutcome));
  }
  return { minions, unknown };
}
