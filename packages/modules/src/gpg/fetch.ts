import { ExecutionError, withoutCredentials } from '@muster/host';
import { blankable, type Observer, readSource } from '@muster/runtime';
import { t } from '@muster/values';
import { keyring, keyserverUrl, readPublicKeys } from '../pkg/index.ts';
import { keyWith } from './listing.ts';

export const keyserver = blankable(t.text).about(
  'A host, or an hkp, hkps, http or https URL. By default hkps://keys.openpgp.org.',
);

/** The key with this id, without any other that came with it. */
export function onlyKey(data: Buffer, id: string): Buffer | undefined {
  const key = keyWith(readPublicKeys(data), id);
  return key && keyring([key], false);
}

export async function keyFromSource(runtime: Observer, source: string, id: string, saltenv?: string): Promise<Buffer> {
  const data = await readSource(runtime, source, saltenv);
  const key = data && onlyKey(data, id);
  if (!key)
    throw new ExecutionError(
      `${withoutCredentials(source)} ${data ? `does not hold the key ${id}` : 'does not exist'}`,
    );
  return key;
}

/** The minion asks, and not gpg's dirmngr, so that the proxy policy applies. */
export function keyFromServer(runtime: Observer, id: string, server = 'hkps://keys.openpgp.org'): Promise<Buffer> {
  return keyFromSource(runtime, keyserverUrl(server, id), id);
}
