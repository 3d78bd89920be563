import { type Backoff, type FunctionCall, isOpen, pause, retryDelay } from '@muster/protocol';
import { codeOf, dict, isDict, isTruthy, str, type Value } from '@muster/values';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import { maskOf } from '../jobs/masking.ts';
import type { Presence } from '../presence/presence.ts';
import type { JobRecord, StoredOutcome } from '../store/store.ts';
import { until } from './patience.ts';

export interface GateParts {
  readonly dispatcher: Pick<Dispatcher, 'publish'>;
  readonly ledger: Pick<JobLedger, 'follow'>;
  readonly presence: Pick<Presence, 'isPresent'>;
}

const RETRY: Backoff = { firstMs: 500, maxMs: 3000 };
const SHOWN_CHARACTERS = 300;

/** Checks such as `service.status` and `http.query` tell of bad health in their return, with the return code 0. */
function isHealthy(value: Value): boolean {
  if (!isDict(value)) return value !== false;
  const members = [...value.values()];
  const areAnswers = members.every((member) => typeof member === 'boolean');
  return areAnswers ? members.length > 0 && !members.includes(false) : !isTruthy(value.get('error') ?? null);
}

function complaintAbout({ outcome, result, masked }: StoredOutcome): string | undefined {
  if (!result) return `its last try ended as ${outcome}`;
  if (outcome === 'returned' && isHealthy(result.return)) return undefined;
  const text = str(masked ?? result.return);
  const shown = text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS).toWellFormed()}...` : text;
  const code = result.retcode === 0 ? '' : ` with the code ${result.retcode}`;
  return `it returned${code}${shown && `: ${shown}`}`;
}

/** Nothing, if the signal aborts first. */
async function tryOnce(
  { dispatcher, ledger }: GateParts,
  job: JobRecord,
  gate: FunctionCall,
  id: string,
  signal: AbortSignal,
): Promise<StoredOutcome | undefined> {
  const { jid, user, owner, cause } = job;
  // A gate may well read what the job has just written.
  const secrets = [...maskOf(job).texts];
  const request = {
    tgt: [id],
    tgt_type: 'list',
    delimiter: ':',
    calls: [gate],
    multi: false,
    user,
    owner,
    secrets,
    cause,
  };
  const published = await dispatcher
    .publish({ ...request, origin: `master rollout ${jid}`, metadata: dict({ gate_of: jid }) })
    .catch((error: unknown) => {
      if (codeOf(error) !== 'NO_MATCH' && codeOf(error) !== 'NOT_ALLOWED') throw error;
    });
  if (!published) return { id, outcome: 'not_delivered' };
  for await (const outcomes of ledger.follow(published.jid, signal)) {
    const ending = outcomes.find(({ outcome }) => !isOpen(outcome));
    if (ending) return ending;
  }
  return undefined;
}

/** Tries the gate on one minion, as a job of its own each time, until it succeeds or the signal aborts. Says why it did not. */
export async function whyGateFails(
  parts: GateParts,
  job: JobRecord,
  gate: FunctionCall,
  id: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  let complaint: string | undefined = 'it did not answer in time';
  for (let failures = 0; !signal.aborted; failures++) {
    if (!(await until(() => parts.presence.isPresent(id), signal))) return 'the minion was absent';
    const ending = await tryOnce(parts, job, gate, id, signal);
    if (ending) complaint = complaintAbout(ending);
    if (complaint === undefined) break;
    await pause(retryDelay(RETRY, failures), signal);
  }
  return complaint;
}
