import { type Dict, dict } from '@muster/values';
import type { FunctionContext } from './context.ts';

/** A call's keywords, followed by the `__pub_*` ones through which Salt describes the job to a function. */
export function withJobKeywords(keywords: Dict, { job }: FunctionContext): Dict {
  if (!job) return keywords;
  const { fun, arg, tgt, jid, tgt_type, user, peer } = job;
  const published = dict({ fun, arg, tgt, jid, ret: '', tgt_type, user, id: peer });
  return new Map([...keywords, ...[...published].map(([name, value]) => [`__pub_${name}`, value] as const)]);
}
