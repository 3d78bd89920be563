import type { TargetExpression } from '@muster/access';
import { CREDENTIALS } from '@muster/access';
import { API_CLIENTS } from '@muster/config';
import type { FunctionCall } from '@muster/protocol';
import { masterCallOf } from '@muster/protocol';
import {
  compareText,
  type Dict,
  type InferRecord,
  isDict,
  isList,
  MusterError,
  str,
  t,
  type Value,
} from '@muster/values';
import { ROLLOUT } from './rollout.ts';
import { orText } from './text.ts';

const seconds = orText(
  t.number.refined('a number of seconds', (value) => (value >= 0 && value <= 2_000_000 ? value : undefined)),
);
const flag = orText(t.boolean).default(false);
const list = t.custom('a list', (value) => (isList(value) ? value : [value]));

export const TARGET = {
  tgt: t.any.optional().about('The minions.'),
  tgt_type: t.text.optional().about('How to read `tgt`: glob, list, pcre, grain, compound and so on.'),
  expr_form: t.text.optional().about('The old name of `tgt_type`.'),
  delimiter: t.text.default(':').about('Between the levels of a grain or pillar key.'),
};

/** One command. Any other key is a keyword of a runner or wheel function. */
export const LOWSTATE = {
  client: t.oneOf(API_CLIENTS).about('What runs the function.'),
  fun: t.any.about('The function, or for minions a list of functions.'),
  arg: list.default([]).about('Arguments. One that reads `name=value` is a keyword.'),
  kwarg: orText(t.dict).default(new Map()).about('Keywords.'),
  ...TARGET,
  timeout: seconds.optional().about('Seconds within which a minion must take the job.'),
  deliver_within: seconds.optional().about('Seconds for which the job is held for minions that are absent.'),
  metadata: orText(t.dict).optional().about('Notes that stay with a job for minions.'),
  ret: list
    .refined('names of returners', (names) => names.map(str).join())
    .optional()
    .about('The [returners](../guides/automation.md#returners) that get each return too.'),
  ret_config: t.text.optional().about('The prefix of the settings that they are to prefer.'),
  ret_kwargs: orText(t.dict).optional().about('Laid over their settings. It needs the right to `returner.kwargs`.'),
  full_return: flag.about('Give the job id and the return code too. A batch ignores it.'),
  ...ROLLOUT,
  plan: flag.about('Make the job a dry run of states that can be [applied](../guides/plans.md) by its id.'),
  subset: orText(t.int).default(3).about('For `local_subset`: how many minions to pick.'),
  ...CREDENTIALS,
  token: t.text.optional().about('For `/run`: a token, in place of a password.'),
};

export type Command = InferRecord<typeof LOWSTATE> & { readonly given: Dict };

const NOT_KEYWORDS = new Set([
  'client',
  'fun',
  'arg',
  'kwarg',
  'timeout',
  'full_return',
  'token',
  ...Object.keys(CREDENTIALS),
]);

export function chunksOf(body: Value): Dict[] {
  const chunks = isList(body) ? body : [body];
  if (chunks.every(isDict)) return chunks;
  throw new MusterError('INVALID_VALUE', 'The body must be a dictionary, or a list of dictionaries');
}

export function readCommand(given: Dict): Command {
  return { ...t.record(LOWSTATE).read(given), given };
}

/** What a command asks for, whoever asks and in whichever order its keys come. */
export function canonicalFormOf({ given }: Command): Value {
  return [...given]
    .filter(([name]) => name !== 'token' && !Object.hasOwn(CREDENTIALS, str(name)))
    .sort(([a], [b]) => compareText(str(a), str(b)));
}

export function targetOf({ tgt, tgt_type, expr_form, delimiter }: InferRecord<typeof TARGET>): TargetExpression {
  return { tgt: t.any.readAt('tgt', tgt), tgt_type: tgt_type ?? expr_form ?? 'glob', delimiter };
}

export function masterCall({ fun, arg, kwarg, given }: Command): FunctionCall {
  const beside = [...given].filter(([name, value]) => value !== null && !NOT_KEYWORDS.has(str(name)));
  return masterCallOf(fun, arg, new Map([...beside, ...kwarg]));
}
