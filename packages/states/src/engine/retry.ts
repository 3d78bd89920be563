import { isDict, isSwitchedOn, t, type Value } from '@muster/values';
import type { Outcome } from './outcome.ts';

function policyOf(given: Value) {
  // Templates often give numbers as text.
  const amount = t.text.refined('a number, 0 or more', (text) =>
    /^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined,
  );
  const policy = t.record({
    attempts: amount.default(2),
    interval: amount.default(30),
    splay: amount.default(0),
    until: t.boolean.default(true),
  });
  return policy.readAt('retry', isDict(given) ? given : new Map());
}

/** Repeats `attempt` as the state's `retry` says. */
export async function retried(
  given: Value | undefined,
  attempt: () => Promise<Outcome>,
  sleep: (milliseconds: number) => Promise<void>,
): Promise<Outcome> {
  if (given === undefined || !(isDict(given) || isSwitchedOn(given))) return attempt();
  const { attempts, interval, splay, until } = policyOf(given);
  const earlier: string[] = [];
  for (let number = 1; ; number++) {
    const outcome = await attempt();
    if (outcome.result === until || number >= attempts)
      return { ...outcome, comment: [...earlier, outcome.comment].join('\n') };
    earlier.push(`Attempt ${number} ${outcome.result ? 'succeeded' : 'failed'}: ${outcome.comment}`);
    await sleep((interval + Math.random() * splay) * 1000);
  }
}
