import { MusterError } from '@muster/values';

/** Running without a setting that restricts access would grant that access. */
export function checkRefusals({ refusals }: { readonly refusals: readonly string[] }): void {
  if (refusals.length > 0) throw new MusterError('UNSUPPORTED_SETTING', refusals.join('\n'));
}
