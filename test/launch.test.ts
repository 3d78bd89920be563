import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, startFleet } from './support/fleet.ts';

function copyOfSalt() {
  const dist = mkdtempSync(join(tmpdir(), 'muster-dist-'));
  onTestFinished(() => rmSync(dist, { recursive: true }));
  for (const name of ['bin/salt', 'lib/salt.bundle.js']) cpSync(join(BIN, '..', name), join(dist, name));
  const help = () => execFileSync(join(dist, 'bin/salt'), ['--help'], { encoding: 'utf8' });
  return { dist, help, cacheFile: () => join(dist, 'cache', readdirSync(join(dist, 'cache'))[0]) };
}

test('bytecode is kept at the first start, and is not used for another bundle of the same length', () => {
  const { dist, help, cacheFile } = copyOfSalt();
  expect(help()).toContain('--batch-size');
  const kept = readFileSync(cacheFile());
  const bundle = join(dist, 'lib/salt.bundle.js');
  const changed = readFileSync(bundle, 'latin1').replace(/^\/\/ .../, '// xyz');
  writeFileSync(bundle, changed.replaceAll('--batch-size', '--batch-SIZE'), 'latin1');
  expect(help()).toContain('--batch-SIZE');
  expect(readFileSync(cacheFile()).equals(kept)).toBe(false);
});

test('a command starts with a cache file that is empty, or with no place for one', () => {
  const { dist, help, cacheFile } = copyOfSalt();
  const expected = help();
  writeFileSync(cacheFile(), '');
  expect(help()).toBe(expected);
  rmSync(join(dist, 'cache'), { recursive: true });
  writeFileSync(join(dist, 'cache'), '');
  expect(help()).toBe(expected);
});

test('commands on a minion see NODE_EXTRA_CA_CERTS as the daemon was given it', async () => {
  const fleet = await startFleet();
  const env = { NODE_EXTRA_CA_CERTS: '/no such/bundle.pem' };
  fleet.launch('salt-minion', ['-c', fleet.configureMinion('one')], { env });
  await expect.poll(() => fleet.tagged('salt/minion/one/start')).toHaveLength(1);
  const { one } = await fleet.job('one', 'cmd.run', 'env | grep EXTRA_CA');
  expect(one.return).toBe('NODE_EXTRA_CA_CERTS=/no such/bundle.pem');
});
