import type { OwnKind } from '@muster/access';
import type { FunctionCall, StoredJob } from '@muster/protocol';

/** The call of a job that ran on the master, under the name that `salt-run` or the wheel has for it. */
export function ownCallOf({ calls: [call], multi }: StoredJob): { kind: OwnKind; call: FunctionCall } | undefined {
  const [, kind, fun] = /^(runner|wheel)\.(.+\..+)$/.exec(call?.fun ?? '') ?? [];
  return call && fun && !multi ? { kind: kind as OwnKind, call: { ...call, fun } } : undefined;
}
