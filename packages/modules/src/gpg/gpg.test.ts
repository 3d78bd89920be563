import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

/** A minion, and a home of gpg's in which keys are made. */
function withKeys() {
  const minion = new FileMinion();
  const home = minion.path('maker');
  mkdirSync(home, { mode: 0o700 });
  onTestFinished(() => void execFileSync('gpgconf', ['--homedir', home, '--kill', 'all']));
  const gpg = (...words: string[]): string =>
    execFileSync('gpg', ['--homedir', home, '--batch', '--passphrase', '', ...words], {
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const make = (name: string, expiry = 'never'): string =>
    /KEY_CREATED \w (\w+)/.exec(
      gpg('--status-fd=1', '--faked-system-time=20200101T000000', '--quick-gen-key', name, 'ed25519', 'sign', expiry),
    )?.[1] ?? '';
  return { minion, gpg, make, gnupghome: minion.path('out/home') };
}

test('only the key that is asked for comes from a key server, and looking creates nothing', async () => {
  const { minion, gpg, make, gnupghome } = withKeys();
  const [wanted, other] = [make('A: b'), make('other')];
  const server = createServer((_, response) => response.end(gpg('--armor', '--export')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const keyserver = `hkp://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const place = { gnupghome, keyring: minion.path('out/ring.gpg') };
  const { changes } = await minion.converge('gpg.present', '', {
    ...place,
    keys: wanted,
    keyserver,
    trust: 'marginally',
  });
  expect(changes).toEqual({ [wanted]: { added: true, trust: 'marginally' } });
  expect(await minion.returnOf('gpg.list_keys', `gnupghome=${gnupghome}`, `keyring=${place.keyring}`)).toMatchObject([
    { fingerprint: wanted, uids: ['A: b'], ownerTrust: 'Marginally Trusted' },
  ]);
  expect(await minion.refusal('gpg.present', '', { ...place, keys: 'AB'.repeat(8), keyserver })).toContain(
    'does not hold',
  );
  const gone = await minion.converge('gpg.absent', '', {
    ...place,
    keys: [wanted, other],
    keyring_absent_if_empty: true,
  });
  expect(gone.changes).toEqual({ deleted: [wanted], removed: place.keyring });
});

test('an expired key is refreshed, and a keyring that cannot be read is not taken for empty', async () => {
  const { minion, gpg, make, gnupghome } = withKeys();
  const id = make('old', '2021-01-01');
  const old = gpg('--armor', '--export');
  minion.write('old.asc', old);
  expect(
    await minion.returnOf('gpg.import_key', `filename=${minion.path('old.asc')}`, `gnupghome=${gnupghome}`),
  ).toMatchObject({ res: true, fingerprints: [id] });
  expect(await minion.refusal('gpg.present', '', { gnupghome, keys: id, text: old })).toContain('has expired');
  gpg('--output', minion.path('old.gpg'), '--export');
  const homeless = [`gnupghome=${minion.path('none')}`, `keyring=${minion.path('old.gpg')}`];
  expect(await minion.returnOf('gpg.list_keys', ...homeless)).toMatchObject([{ fingerprint: id, expired: true }]);
  gpg('--quick-set-expire', id, 'never');
  const { changes } = await minion.converge('gpg.present', '', {
    gnupghome,
    keys: id,
    text: gpg('--armor', '--export'),
  });
  expect(changes).toEqual({ [id]: { refresh: true } });
  minion.write('out/broken.gpg', 'this is not a keyring\n');
  expect(
    await minion.refusal('gpg.absent', '', { gnupghome, keys: id, keyring: minion.path('out/broken.gpg') }),
  ).toContain('gpg');
});
