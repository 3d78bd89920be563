import type { Client, Verdict } from '@muster/client';
import { type FunctionCall, type JobResult, OUTCOMES } from '@muster/protocol';
import { callArguments, isDict, messageOf, str, t } from '@muster/values';
import { groupedDisplay } from '../jobs/display.ts';
import type { Printer } from '../output/printer.ts';
import { warn } from '../terminal.ts';

const WITH_RESULT: ReadonlySet<string> = new Set(['returned', 'failed', 'interrupted']);

/**
 * `jobs.lookup_jid` gives only the returns, and `--out=grouped` also has to know who failed and who is absent. Call this
 * before the lookup, so that the lookup has every return that the outcomes name. It gives a function that prints the
 * lookup's result, or nothing if that is to be printed as usual.
 */
export async function groupedLookup(
  client: Client,
  { fun, arg, words }: FunctionCall,
  printer: Printer,
): Promise<((lookup: JobResult) => void) | undefined> {
  if (fun !== 'jobs.lookup_jid' || printer.format !== 'grouped') return undefined;
  const { args, kwargs } = callArguments(arg, words);
  const jid = str(kwargs.get('jid') ?? args[0] ?? '');
  const outcomes = await client.runner({ fun: 'jobs.outcomes', arg: [jid] }).then(
    ({ result }) => result?.return,
    (error) => void warn(`Failures and absent minions are not marked, since jobs.outcomes failed: ${messageOf(error)}`),
  );
  if (!isDict(outcomes)) return undefined;
  return ({ return: returns, out, success }) => {
    if (!isDict(returns)) return printer.print(returns, { failed: !success });
    const verdicts = [...outcomes].flatMap(([id, name]): Verdict[] => {
      const verdict = { id: str(id), outcome: t.oneOf(OUTCOMES).read(name), jid };
      if (!WITH_RESULT.has(verdict.outcome)) return [verdict];
      const value = returns.get(id);
      return value === undefined ? [] : [{ ...verdict, result: { return: value, retcode: 0, success: true, out } }];
    });
    groupedDisplay(printer).finish?.(verdicts);
  };
}
