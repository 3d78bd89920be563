import { complaintOf, ExecutionError, encodeText, isFolder, tryQuery } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { askNft } from './ruleset.ts';

/** Salt's places. The distribution's own nftables.conf is written by hand, and is left alone. */
export function savedFile(given = '/etc/nftables'): string {
  return isFolder(given) ? `${given.replace(/\/+$/, '')}/salt-all-in-one.nft` : given;
}

/** Saves the tables of every family. The file stays as it was unless nft can load what would replace it. */
export async function saveRuleset(runtime: MinionRuntime, file: string): Promise<string> {
  const text = `#! nft -f\n\n${await askNft(runtime, '--stateless', '--numeric-priority', 'list', 'ruleset')}`;
  const stdin = encodeText(`flush ruleset\n${text}`);
  const trial = await tryQuery(runtime, ['sh', '-c', 'cat | nft --check --file -'], { stdin });
  if (trial.retcode !== 0)
    throw new ExecutionError(`${file} was not written, since nft cannot load its own listing: ${complaintOf(trial)}`);
  await runtime.host.writeSystemFile(file, text);
  return text;
}
