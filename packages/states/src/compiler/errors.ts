import { MusterError } from '@muster/values';

/** Why a tree cannot be run. All that is wrong is reported at once, and nothing has been changed. */
export class CompileError extends MusterError {
  constructor(readonly problems: readonly string[]) {
    super('INVALID_STATES', problems.join('\n'));
  }
}

export function refuseIfAny(problems: readonly string[]): void {
  if (problems.length > 0) throw new CompileError([...new Set(problems)]);
}

/** Names a declaration in a message. */
export function placeOf({ id, sls }: { readonly id: string; readonly sls: string | undefined }): string {
  return sls === undefined ? `'${id}'` : `'${id}' in SLS '${sls}'`;
}
