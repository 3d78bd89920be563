import { isList, MusterError, readWord, splitKeyword, t, type Value } from '@muster/values';
import { cause } from './cause.ts';
import { type FunctionCall, functionCall, jobResult, OUTCOMES } from './control.ts';
import { jobId, minionId } from './names.ts';
import { returnerFields } from './returners.ts';
import { method } from './rpc.ts';

/** Texts in the arguments that the minion knows to be secret. */
const secrets = t.list(t.string).optional();
/** The return with its secrets hidden, if it holds any. */
const masked = t.any.optional();

/** What a minion may ask under the master's `peer` and `peer_run`. */
export const peerMethods = {
  'peer.publish': method(
    t.record({
      calls: t.list(functionCall),
      tgt: t.any,
      tgt_type: t.string,
      /** Seconds within which a minion must take the job. */
      timeout: t.number,
      ret: returnerFields.ret,
      secrets,
      cause,
    }),
    t.record({ jid: jobId, minions: t.list(t.string) }),
  ),
  // Only for a job that this minion has published. It waits up to `wait` seconds for outcomes after the cursor.
  'peer.read': method(
    t.record({ jid: jobId, cursor: t.string.optional(), wait: t.number }),
    t.record({
      outcomes: t.list(t.record({ id: minionId, outcome: t.oneOf(OUTCOMES), result: jobResult.optional(), masked })),
      cursor: t.string,
      done: t.boolean,
    }),
  ),
  'peer.run': method(t.record({ call: functionCall, secrets, cause }), t.record({ result: jobResult, masked })),
};

/** Salt's reading of what a peer passes: each text is a word of a command line, and so may be a keyword. */
export function peerCall(fun: string, given: readonly Value[], noParse: readonly string[] = []): FunctionCall {
  const keywords = new Map<Value, Value>();
  const arg = given.flatMap((value): Value[] => {
    if (typeof value !== 'string') return [value];
    const [name, text = ''] = splitKeyword(value) ?? [];
    if (name === undefined) return [readWord(value)];
    keywords.set(name, noParse.includes(name) ? text : readWord(text));
    return [];
  });
  const words = given.every((value) => typeof value === 'string') ? [...given] : undefined;
  return { fun, arg: keywords.size > 0 ? [...arg, keywords.set('__kwarg__', true)] : arg, words };
}

/** With commas in `fun`, each function has one item of `given`: a list, or words with spaces between them. */
export function peerCalls(fun: string, given: readonly Value[], noParse?: readonly string[]): FunctionCall[] {
  if (!fun.includes(',')) return [peerCall(fun, given, noParse)];
  const names = fun.split(',');
  if (given.length > names.length)
    throw new MusterError('INVALID_ARGUMENTS', 'With several functions, arg has one item for each of them');
  return names.map((name, index) => {
    const own = given[index] ?? [];
    const items = typeof own === 'string' ? own.split(/\s+/).filter(Boolean) : isList(own) ? own : [own];
    return peerCall(name, items, noParse);
  });
}
