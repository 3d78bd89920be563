import { ExecutionError, operand, runQuery, runTool } from '@muster/host';
import { count, flag, type MinionRuntime, type Observer } from '@muster/runtime';
import type { InferFields } from '@muster/values';

export const tuning = {
  'read-ahead': count.optional().about('In sectors of 512 bytes.'),
  'filesystem-read-ahead': count.optional(),
  'read-only': flag.optional(),
  'read-write': flag.optional(),
};

export interface Setting {
  readonly key: string;
  readonly wanted: number | boolean;
  /** The option of blockdev that reads it, without its dashes. */
  readonly getter: string;
  readonly setter: readonly string[];
  read(shown: string | undefined): number | boolean;
}

export function settingsOf(given: InferFields<typeof tuning>): Setting[] {
  if (given['read-only'] !== undefined && given['read-only'] === given['read-write'])
    throw new ExecutionError('read-only and read-write contradict each other');
  const amount = (key: 'read-ahead' | 'filesystem-read-ahead', short: string): Setting[] => {
    const wanted = given[key];
    if (wanted === undefined) return [];
    return [{ key, wanted, getter: `get${short}`, setter: [`--set${short}`, String(wanted)], read: Number }];
  };
  const access = (key: 'read-only' | 'read-write'): Setting[] => {
    const wanted = given[key];
    if (wanted === undefined) return [];
    const meansReadOnly = key === 'read-only';
    const setter = [wanted === meansReadOnly ? '--setro' : '--setrw'];
    return [{ key, wanted, getter: 'getro', setter, read: (shown) => (shown === '1') === meansReadOnly }];
  };
  return [
    ...amount('read-ahead', 'ra'),
    ...amount('filesystem-read-ahead', 'fra'),
    ...access('read-only'),
    ...access('read-write'),
  ];
}

export async function readSettings(
  runtime: Observer,
  device: string,
  getters: readonly string[],
): Promise<Record<string, string | undefined>> {
  if (getters.length === 0) return {};
  const options = getters.map((getter) => `--${getter}`);
  const values = (await runQuery(runtime, ['blockdev', ...options, operand(device, 'device')])).match(/^-?\d+$/gm);
  if (values?.length !== getters.length) throw new ExecutionError(`blockdev did not describe ${device} in full`);
  return Object.fromEntries(getters.map((getter, place) => [getter, values[place]]));
}

export async function writeSetting(runtime: MinionRuntime, device: string, { setter }: Setting): Promise<void> {
  await runTool(runtime, ['blockdev', ...setter, operand(device, 'device')]);
}
