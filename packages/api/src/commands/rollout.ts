import { splitWords } from '@muster/host';
import { type FunctionCall, type RolloutOptions, rolloutFields } from '@muster/protocol';
import { type Dict, MusterError, readWords, t } from '@muster/values';
import { orText } from './text.ts';

const gate = t.string.refined('a function and its arguments', (line): FunctionCall | undefined => {
  const [fun, ...words] = splitWords(line);
  return fun?.includes('.') ? { fun, arg: readWords(words), words } : undefined;
});

const { size, batch_wait, canary, gate_timeout, failhard, max_failures, one_per, expect_restart, restart_timeout } =
  rolloutFields;

export const ROLLOUT = {
  batch: size.optional().about('How many minions are in flight at a time. For `local_batch` the default is 10%.'),
  canary,
  gate: gate
    .optional()
    .about('Must succeed on each minion afterwards. It is written as after `salt`: `service.status nginx`.'),
  max_failures,
  one_per,
  expect_restart: orText(expect_restart),
  batch_wait: orText(batch_wait),
  failhard: orText(failhard),
  gate_timeout: orText(gate_timeout),
  restart_timeout: orText(restart_timeout),
};

/** Nothing, if the job is to run on all its minions at once. */
export function rolloutOf(given: Dict, defaultSize?: string): RolloutOptions | undefined {
  const { batch = defaultSize, ...options } = t.record(ROLLOUT).read(given);
  if (!options.gate && (given.get('gate_timeout') ?? null) !== null)
    throw new MusterError('INVALID_VALUE', 'gate_timeout needs gate');
  const asksForOne = [
    batch,
    options.canary,
    options.gate,
    options.max_failures,
    options.one_per,
    options.expect_restart,
  ].some(Boolean);
  return asksForOne ? { ...options, size: batch ?? size.read(undefined) } : undefined;
}
