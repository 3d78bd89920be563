import type { MasterConfig } from '@muster/config';
import { MusterError } from '@muster/values';

/** For a command that works on the master's data itself, and reads only a few of its options. */
export function checkSupported({ refusals }: Pick<MasterConfig, 'refusals'>): void {
  if (refusals.length > 0) throw new MusterError('UNSUPPORTED_SETTING', refusals.join('\n'));
}

/** For whatever runs jobs: it must not start with a setting that it cannot obey, or whose value it does not know. */
export function checkRefusals({ refusals, unresolved }: Pick<MasterConfig, 'refusals' | 'unresolved'>): void {
  checkSupported({ refusals: [...unresolved.map(({ message }) => message), ...refusals] });
}
