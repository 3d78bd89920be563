import { isDeepStrictEqual } from 'node:util';
import { MASK } from '@muster/config';
import { splitWords } from '@muster/host';
import { type FunctionCall, type RolloutOptions, rolloutFields, type StoredJob } from '@muster/protocol';
import {
  bindArguments,
  callArguments,
  isDict,
  isList,
  MusterError,
  readWords,
  type Signature,
  str,
  type Value,
} from '@muster/values';
import { commandLineOf } from './command-line.ts';

type RolloutFields = Partial<
  Record<'batch' | 'canary' | 'max_failures' | 'one_per' | 'gate' | 'gate_timeout', string | undefined>
>;

/** The fields of `POST /muster/jobs` that repeat a job. */
export type Rerun = RolloutFields & {
  readonly tgt: string;
  readonly tgt_type: string;
  readonly delimiter: string;
  readonly fun: string;
  readonly args: string;
  /** Stands for a secret in the other fields, which has to be typed again. */
  readonly mask?: string;
};

/** The fields of `POST /muster/runners` that repeat a runner. */
export type RunnerRerun = Pick<Rerun, 'fun' | 'args' | 'mask'> & { readonly runner: true };

/** A field of one line is trimmed, and loses line breaks. */
const fitsField = (text: string): boolean => text !== '' && text === text.trim() && !/[\p{Cc}\p{Cs}]/u.test(text);

const textOf = (value: Value): string => (value === null || isList(value) || isDict(value) ? '' : str(value));

/** Nothing, if no text reads as this target. */
function targetText({ tgt, tgt_type, delimiter }: StoredJob, minions: readonly string[]): string | undefined {
  if (isList(tgt)) {
    const [separator, unbroken] = tgt_type === 'list' ? [',', /^[^\s,]+$/] : [' ', /^\S+$/];
    const members = tgt.map(textOf);
    return members.every((member) => unbroken.test(member)) ? members.join(separator) : undefined;
  }
  // A minion's report of its own job has its id as the glob, whatever characters that holds.
  const isOwnId = tgt_type === 'glob' && delimiter === undefined && minions.length === 1 && minions[0] === tgt;
  return isOwnId ? textOf(tgt).replace(/[*?[]/g, '[$&]') : textOf(tgt);
}

type Signatures = ReadonlyMap<string, Signature>;

/** What a built-in function would be given. Nothing, if it would refuse the arguments or is not built in. */
function bound({ fun, arg, words }: FunctionCall, builtins: Signatures): unknown {
  const signature = builtins.get(fun);
  try {
    return signature && { ...bindArguments(signature, callArguments(arg, words)), typed: undefined };
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    return undefined;
  }
}

/** A parameter for text takes a word as it is typed, so it can tell the word `[1]` from the list that it stands for. */
function bindsAlike(call: FunctionCall, args: string, builtins: Signatures): boolean {
  const words = splitWords(args);
  return (
    isDeepStrictEqual(words, call.words) ||
    isDeepStrictEqual(bound(call, builtins), bound({ fun: call.fun, arg: readWords(words), words }, builtins))
  );
}

const UNTYPABLE = {
  fun: { no_rerun: 'Its function cannot be typed.' },
  args: { no_rerun: 'Its arguments cannot be typed so that they give the same values.' },
};

function exactLineOf(call: FunctionCall, builtins: Signatures): string | undefined {
  const { text, isExact } = commandLineOf(call);
  return isExact && bindsAlike(call, text, builtins) ? text : undefined;
}

/** The same call of a runner as a command line, or why there is none. */
export function runnerRerunOf(call: FunctionCall, builtins: Signatures): { rerun: RunnerRerun } | { no_rerun: string } {
  if (!fitsField(call.fun)) return UNTYPABLE.fun;
  const args = exactLineOf(call, builtins);
  if (args === undefined) return UNTYPABLE.args;
  return { rerun: { runner: true, fun: call.fun, args, mask: args.includes(MASK) ? MASK : undefined } };
}

/** Nothing, if an option would be lost. */
function rolloutFieldsOf(options: RolloutOptions, builtins: Signatures): RolloutFields | undefined {
  const { size: batch, canary, max_failures, one_per, gate, gate_timeout } = options;
  if (options.failhard || options.batch_wait > 0 || options.expect_restart) return undefined;
  if (options.restart_timeout !== rolloutFields.restart_timeout.read(undefined)) return undefined;
  if (!gate) return { batch, canary, max_failures, one_per };
  const args = exactLineOf(gate, builtins);
  const line = `${gate.fun} ${args}`.trim();
  if (args === undefined || !fitsField(line)) return undefined;
  return { batch, canary, max_failures, one_per, gate: line, gate_timeout: String(gate_timeout) };
}

/** The same job as a command line, or why there is none. */
export function rerunOf(
  job: StoredJob,
  minions: readonly string[],
  builtins: Signatures,
): { rerun: Rerun } | { no_rerun: string } {
  const { calls, multi, tgt_type, delimiter } = job;
  const [call] = calls;
  if (!call || multi) return { no_rerun: 'It runs a list of functions.' };
  if (/^(runner|wheel)\./.test(call.fun)) return { no_rerun: 'It ran on the master.' };
  // Without its options it would run everywhere at once, and without its plan unchecked.
  if (job.applies_plan) return { no_rerun: 'It applies a plan.' };
  const rollout = job.rollout ? rolloutFieldsOf(job.rollout, builtins) : {};
  if (!rollout) return { no_rerun: 'It is a rollout with options that the form does not have.' };
  if (job.ret) return { no_rerun: 'It names returners.' };
  if (!fitsField(call.fun)) return UNTYPABLE.fun;
  const tgt = targetText(job, minions);
  if (tgt === undefined || !fitsField(tgt)) return { no_rerun: 'Its target cannot be typed on one line.' };
  const readsKeys = /^(grain|pillar)/.test(tgt_type);
  if (readsKeys && (delimiter === undefined || !fitsField(delimiter)))
    return { no_rerun: "Its target's delimiter is unknown or cannot be typed." };
  const args = exactLineOf(call, builtins);
  if (args === undefined) return UNTYPABLE.args;
  const mask = [args, tgt, rollout.gate].some((text) => text?.includes(MASK)) ? MASK : undefined;
  return {
    rerun: { ...rollout, tgt, tgt_type, delimiter: (readsKeys && delimiter) || ':', fun: call.fun, args, mask },
  };
}
