import type { CallRequest, RolloutRequest } from '@muster/client';
import { splitWords } from '@muster/host';
import { isBatchSize, isShare, SHARE_FORMS } from '@muster/protocol';
import { messageOf } from '@muster/values';
import { UsageError } from '../exit.ts';
import { readCall } from '../jobs/calls.ts';
import { flag, type Given, invalid, option, read } from './table.ts';

const shareThat =
  (fits: (word: string) => boolean) =>
  (word: string): string =>
    fits(word.trim()) ? word.trim() : invalid(SHARE_FORMS);
const size = shareThat(isBatchSize);
const timeLimit = (word: string): number =>
  (/\d$/.test(word) ? read.seconds(word) : read.duration(word)) || invalid('above zero');

function gate(line: string): CallRequest {
  const form = `a function and its arguments, such as 'service.status nginx'`;
  let words: string[];
  try {
    words = splitWords(line);
  } catch (error) {
    return invalid(`${form}, but ${messageOf(error)}`);
  }
  const [fun = '', ...rest] = words;
  return /^[\w-]+\.[\w.-]+$/.test(fun) ? readCall(fun, rest) : invalid(form);
}

export const ROLLOUT_OPTIONS = {
  batch: option('-b, --batch-size, --batch SIZE', size, 'run on this many minions at a time, or on N%'),
  batchWait: option('--batch-wait SECONDS', read.seconds, "pause before a minion's slot goes to the next"),
  batchSafeLimit: option('--batch-safe-limit COUNT', read.integer, 'use a batch when at least this many match'),
  batchSafeSize: option('--batch-safe-size SIZE', size, 'size of that batch (default 8)'),
  failhard: flag('--failhard', 'start no more of a batch after a failure'),
  canary: option('--canary SIZE', size, 'run on this many first and alone, and halt if one fails'),
  gate: option('--gate CALL', gate, "must succeed on each minion afterwards, such as 'service.status nginx'"),
  gateTimeout: option('--gate-timeout SECONDS', timeLimit, 'time for which the gate is tried (default 60)'),
  maxFailures: option('--max-failures COUNT', shareThat(isShare), 'halt once more than this many have failed, or N%'),
  onePer: option(
    '--one-per GRAIN',
    (word) => word || invalid('a grain'),
    'never run on two with the same value at once',
  ),
  expectRestart: flag('--expect-restart', 'the job restarts or reboots each minion: wait until it is back'),
  restartTimeout: option('--restart-timeout SECONDS', timeLimit, 'time in which it has to be back (default 600)'),
};

/** Nothing, if the job is to run on all its minions at once. As in Salt, `--failhard` and `--batch-wait` alone make no batch. */
export function rolloutOf(options: Given<typeof ROLLOUT_OPTIONS>): RolloutRequest | undefined {
  const { batch, batchWait, failhard, canary, gate, gateTimeout, maxFailures, onePer, expectRestart, restartTimeout } =
    options;
  if (gateTimeout !== undefined && !gate) throw new UsageError('--gate-timeout needs --gate');
  const own = { size: batch, canary, gate, gateTimeout, maxFailures, onePer, expectRestart, restartTimeout };
  return Object.values(own).some((value) => value !== undefined) ? { ...own, batchWait, failhard } : undefined;
}
