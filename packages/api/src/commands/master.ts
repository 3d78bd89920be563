import { authoriseCall, type OwnKind } from '@muster/access';
import type { Idempotent } from '@muster/client';
import { type FunctionCall, formatStamp, type JobResult } from '@muster/protocol';
import { type Dict, dict, MusterError, type Value } from '@muster/values';
import type { ApiParts, Caller } from '../context.ts';
import { onTheWire } from './idempotency.ts';

/** Clients put these beside any function: SaltGUI sends its target field as `match`. */
const SPARE_KEYWORDS = ['match', 'tgt', 'tgt_type', 'expr_form'];

/** Salt's answer: the name of an asynchronous job, a runner's value, or the event that ends the job. */
export async function runOnMaster(
  { master }: ApiParts,
  { user, owner, origin }: Caller,
  kind: OwnKind,
  call: FunctionCall,
  { async, isFull, ...once }: { async: boolean; isFull: boolean } & Idempotent,
  signal: AbortSignal,
): Promise<Value> {
  const request = { call, user, owner, origin, async, spare: SPARE_KEYWORDS, ...onTheWire(once, async) };
  const { jid, result } = await master.start(kind === 'runner' ? 'runners.run' : 'wheel.run', request, signal);
  const tag = `salt/${kind === 'runner' ? 'run' : 'wheel'}/${jid}`;
  if (!result) return dict({ tag, jid });
  const data = dataOf(`${kind}.${call.fun}`, jid, user, result);
  if (kind === 'wheel') return dict({ tag, data: data.set('tag', tag) });
  return isFull ? dict({ tag: `${tag}/ret`, data: data.set('fun_args', call.arg) }) : result.return;
}

function dataOf(fun: string, jid: string, user: string, result: JobResult): Dict {
  return dict({
    fun,
    jid,
    user,
    _stamp: formatStamp(Date.now() * 1000),
    return: result.return,
    success: result.success,
  });
}

/** For routes that stand for one wheel function. */
export async function wheelValue(
  { master }: ApiParts,
  caller: Caller,
  fun: string,
  keywords: Dict,
  once: Idempotent = {},
): Promise<Value> {
  const call = { fun, arg: keywords.size > 0 ? [new Map(keywords).set('__kwarg__', true)] : [] };
  authoriseCall(caller, 'wheel', call);
  const { result } = await master.start('wheel.run', {
    call,
    user: caller.user,
    owner: caller.owner,
    origin: caller.origin,
    async: false,
    ...onTheWire(once, false),
  });
  if (!result?.success) throw new MusterError('INVALID_VALUE', String(result?.return));
  return result.return;
}
