import {
  encode,
  funAndArg,
  type JobResult,
  type JobReturn,
  maskedCopy,
  mergedDicts,
  type Outcome,
  tags,
} from '@muster/protocol';
import { dict } from '@muster/values';
import type { DriftRecorder, Returned } from '../drift/recorder.ts';
import type { EventBus } from '../events/bus.ts';
import type { JobRecord, Write } from '../store/store.ts';
import { maskOf, shownJob, withoutSecrets } from './masking.ts';

export type Ending = Returned & Pick<JobReturn, 'masked'>;

export function outcomeOf(result: JobResult): Outcome {
  return result.retcode === 0 && result.success ? 'returned' : 'failed';
}

/** Makes the writes for one job's returns. What they share is encoded once, and so is each return. */
export class ReturnWrites {
  /** The fields of a return's event that describe the job. */
  readonly #description: Buffer;
  readonly #storedJob: JobRecord;

  constructor(
    private readonly job: JobRecord,
    private readonly bus: Pick<EventBus, 'stamp' | 'trimmed' | 'trimmedBytes'>,
    private readonly drift: Pick<DriftRecorder, 'updateFor'>,
  ) {
    const shown = shownJob(job);
    const { jid, schedule, metadata } = shown;
    const { fun, arg } = funAndArg(shown);
    this.#description = encode(
      dict({ jid, fun, schedule, metadata, fun_args: arg.length > 0 ? bus.trimmed(arg) : arg }),
    );
    this.#storedJob = job.recalled ? withoutSecrets(job) : job;
  }

  /** The minion has hidden what only it knows to be secret. The job's own secrets are hidden here, for any minion. */
  of(id: string, ending: Ending): Write {
    const { result, interrupted, masked } = ending;
    const { job, bus } = this;
    const { return: whole, retcode, success, out } = result;
    const shown = maskOf(job).returned(masked ?? whole);
    // The minion has already checked that its own masked copy fits into a message.
    const copy = Object.is(shown, masked) ? masked : maskedCopy(whole, shown);
    const wholeBytes = encode(whole);
    const shownBytes = Object.is(shown, whole) ? wholeBytes : encode(shown);
    const status = encode(out === undefined ? { retcode, success } : { retcode, success, out });
    const copies =
      copy === undefined ? [] : [{ name: 'masked', value: Object.is(copy, shown) ? shownBytes : encode(copy) }];
    const data = mergedDicts(
      encode({ cmd: '_return', id }),
      { name: 'return', value: bus.trimmedBytes(shownBytes) },
      status,
      this.#description,
      encode({ _stamp: bus.stamp() }),
    );
    return {
      op: 'result',
      jid: job.jid,
      id,
      outcome: interrupted ? 'interrupted' : outcomeOf(result),
      result: mergedDicts({ name: 'return', value: wholeBytes }, status, ...copies),
      event: { tag: tags.jobReturn(job.jid, id), data },
      job: this.#storedJob,
      drift: this.drift.updateFor(id, job, ending, shown),
    };
  }
}
