import { callArguments, type Dict, dict, type Value } from '@muster/values';
import { funAndArg, type JobOrder } from './link.ts';

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** Salt's `StartTime`, such as `2026, Mar 04 05:06:07.000008`. */
function startTime(jid: string): string {
  const month = MONTHS[Number(jid.slice(4, 6)) - 1];
  return jid.replace(/^(\d{4})\d\d(\d\d)(\d\d)(\d\d)(\d\d)/, `$1, ${month} $2 $3:$4:$5.`);
}

/** As in Salt, a `metadata` keyword of the function counts if the job has none of its own. */
export function metadataOf({ metadata, calls: [call], multi }: JobOrder): Value | undefined {
  return metadata ?? (call && !multi ? callArguments(call.arg).kwargs.get('metadata') : undefined);
}

/** A job under the names that Salt's job cache uses. */
export function describeJob(job: JobOrder): Dict {
  const { fun, arg } = funAndArg(job);
  const { tgt, tgt_type, user, jid } = job;
  return dict({
    Function: fun,
    Arguments: arg,
    Target: tgt,
    'Target-type': tgt_type,
    User: user,
    Metadata: metadataOf(job),
    StartTime: startTime(jid),
  });
}
