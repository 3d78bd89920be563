import { randomBytes } from 'node:crypto';
import type { OpenJob } from '@muster/protocol';
import { type Dict, isDict, isList, type Plain, str, type Value } from '@muster/values';

/** Marks the id of a probe. A real job's id begins with the year, and so never with this. */
const PREFIX = '00';
const RUNNING = 'saltutil.running';
const GRAINS = 'grains.items';
const SETTING = 'config.get';

export interface ProbeAnswer {
  readonly running: OpenJob[];
  readonly grains: Dict | undefined;
  /** The one that the minion is configured with, if any. */
  readonly pillarenv: string | undefined;
}

export function isProbe(jid: string): boolean {
  return jid.startsWith(PREFIX);
}

/** Its id cannot be guessed, so whoever returns it has read the one connection that it was sent on. */
export function newProbe(wantsGrains: boolean): { jid: string; fun: Plain; arg: Plain } {
  const jid = PREFIX + String(randomBytes(8).readBigUInt64BE() % 10n ** 18n).padStart(18, '0');
  return wantsGrains
    ? { jid, fun: [GRAINS, RUNNING, SETTING], arg: [[], [], ['pillarenv']] }
    : { jid, fun: RUNNING, arg: [] };
}

function jobsIn(running: Value | undefined): OpenJob[] {
  return (running && isList(running) ? running : []).filter(isDict).map((job) => {
    const pid = job.get('pid');
    return { jid: str(job.get('jid') ?? ''), pid: Number.isSafeInteger(pid) ? Number(pid) : undefined };
  });
}

/** Any answer shows that the minion is there, also an error, as from one that has these modules turned off. */
export function readAnswer(answer: Value): ProbeAnswer {
  // With `multifunc_ordered`, the three come as a list.
  const isOrdered = isList(answer) && answer.length === 3 && isList(answer[1] ?? null);
  const [grains, running, pillarenv] = isDict(answer)
    ? [answer.get(GRAINS), answer.get(RUNNING), answer.get(SETTING)]
    : isOrdered
      ? answer
      : [undefined, answer];
  return {
    running: jobsIn(running),
    grains: grains && isDict(grains) ? grains : undefined,
    pillarenv: typeof pillarenv === 'string' && pillarenv !== '' ? pillarenv : undefined,
  };
}
