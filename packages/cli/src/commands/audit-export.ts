import type { Client } from '@muster/client';
import { callOf, type FunctionCall } from '@muster/protocol';
import { callArguments, type Dict, dict, MusterError, str, t } from '@muster/values';
import { EXIT } from '../exit.ts';
import type { Printer } from '../output/printer.ts';

export function isAuditExport({ fun, arg }: FunctionCall, { format }: Printer): boolean {
  return fun === 'audit.list' && format === 'jsonl' && callArguments(arg).kwargs.get('limit') === 0;
}

/** Prints the trail a page at a time, up to the entry of its own first call, since each page adds one. */
export async function exportAudit(
  client: Pick<Client, 'runner'>,
  call: FunctionCall,
  printer: Printer,
): Promise<number> {
  const list = async (asked: FunctionCall) => {
    const { result } = await client.runner(asked);
    if (!result?.success) throw new MusterError('INVALID_VALUE', str(result?.return ?? null));
    return t.list(t.dict).read(result.return);
  };
  const idOf = (entry: Dict | undefined): number => t.int.default(0).read(entry?.get('id'));
  const { args, kwargs } = callArguments(call.arg);
  const end = idOf((await list(callOf(call.fun, [], dict({ limit: 1 }))))[0]);
  for (let after = kwargs.get('after') ?? 0; ; ) {
    const page = await list(callOf(call.fun, args, new Map([...kwargs, ['after', after]])));
    printer.print(page.filter((entry) => idOf(entry) <= end));
    after = idOf(page.at(-1));
    if (page.length === 0 || after >= end) return EXIT.ok;
  }
}
