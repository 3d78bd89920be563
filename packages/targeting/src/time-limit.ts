import { createContext, Script } from 'node:vm';
import { MusterError, once } from '@muster/values';

const REGEX_MS = 500;
const REGEX_MS_PER_MINION = 0.2;
const REGEX_MS_PER_TEXT = 0.01;
const STEP_MS = 100;

const watchdog = once(() => ({ script: new Script('work()'), context: createContext({}) }));

/** Only V8's own watchdog can stop a regular expression that backtracks without end. Says whether the work ended. */
function endsWithin(limitMs: number, work: () => void): boolean {
  const { script, context } = watchdog();
  context.work = work;
  try {
    script.runInContext(context, { timeout: Math.ceil(limitMs) });
    return true;
  } catch (error) {
    if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return false;
  } finally {
    context.work = undefined;
  }
}

export interface TimeLimit {
  /**
   * Repeats `step`, which reads a target or matches one minion, for as long as it gives true. Throws `TARGET_TOO_SLOW`.
   * It may also break a step off and return, so the caller goes by what the steps have done, and calls again.
   */
  run(step: () => boolean): void;
}

export const NO_LIMIT: TimeLimit = {
  run(step) {
    while (step());
  },
};

/** The limit that is in force, while its `run` is on the stack. */
let running: RegexLimit | undefined;

export function timedTest(regex: RegExp, text: string): boolean {
  return running ? running.test(regex, text) : regex.test(text);
}

/**
 * Counts only the time spent inside regular expressions, so no amount of data makes a target too slow. They have an
 * allowance, which each minion and each text tops up by far more than a sound expression needs.
 */
export class RegexLimit implements TimeLimit {
  #allowanceMs = REGEX_MS;
  #watchMs = REGEX_MS;
  #testingSince: number | undefined;

  run(step: () => boolean): void {
    running = this;
    try {
      const hasEnded = endsWithin(this.#watchMs * 1.1, () => {
        do this.#allowanceMs += REGEX_MS_PER_MINION;
        while (step());
      });
      if (hasEnded) return;
      this.#charge();
      // The time went to something else, which needs longer.
      this.#watchMs *= 2;
    } finally {
      running = undefined;
    }
  }

  test(regex: RegExp, text: string): boolean {
    this.#allowanceMs = Math.min(REGEX_MS, this.#allowanceMs + REGEX_MS_PER_TEXT);
    this.#testingSince = performance.now();
    const matches = regex.test(text);
    this.#charge();
    return matches;
  }

  #charge(): void {
    if (this.#testingSince !== undefined) this.#allowanceMs -= performance.now() - this.#testingSince;
    this.#testingSince = undefined;
    if (this.#allowanceMs >= 0) return;
    throw new MusterError(
      'TARGET_TOO_SLOW',
      `The target's regular expression ran for over ${REGEX_MS} ms. Simplify it.`,
    );
  }
}

/** For a target from a minion, which could make any kind slow, as with a long glob against a long grain of its own. */
export class StepLimit implements TimeLimit {
  #hasFailed = false;

  run(step: () => boolean): void {
    const hasEnded = endsWithin(STEP_MS, () => {
      for (let goesOn = true; goesOn; this.#hasFailed = false) goesOn = step();
    });
    if (hasEnded) return;
    // A single timeout may only mean that the machine is busy, so it takes a second one to refuse the target.
    if (this.#hasFailed)
      throw new MusterError(
        'TARGET_TOO_SLOW',
        `Reading the target, or matching one minion against it, took over ${STEP_MS} ms. Simplify it.`,
      );
    this.#hasFailed = true;
  }
}
