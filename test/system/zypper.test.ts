import { expect, test } from 'vitest';
import { type Machine, startMachine, verdicts } from './machine.ts';
import { HIDDEN_ORIGIN, PROXY_SETTINGS, packages, publishRpms, serveBehindProxy } from './repositories.ts';

const LEAP = 'NAME="openSUSE Leap"\nID="opensuse-leap"\nID_LIKE="suse opensuse"\nVERSION_ID="15.6"\n';
const INSTALLED = 'rpm -qa | sort; cat /etc/zypp/repos.d/* /etc/zypp/locks';

async function startLeap(config?: string): Promise<Machine> {
  const machine = await startMachine({ config });
  await machine.write('/usr/lib/os-release', LEAP);
  // Debian's rpm keeps its database at home, where zypper does not look, and zypper insists on a package called glibc.
  await machine.sh(`mkdir -p /etc/rpm; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
    rm -rf /var/lib/rpm /var/cache/zypp /etc/zypp/{systemCheck,locks,repos.d}`);
  return machine;
}

test('configures a repository, then installs, pins, downgrades, upgrades, holds and removes', async () => {
  const machine = await startLeap();
  await publishRpms(machine, [
    ...packages(...['down', 'new', 'rest'].flatMap((name) => [`${name} 1.9-1`, `${name} 1:1.10-1`])),
    ...packages('app 2.0-1 lib', 'lib 1.0-1', 'gone 1.0-1', 'file 1.0-1'),
    { name: 'python311-yaml', version: '6-1', provides: 'python3-yaml /bin/sh' },
    { name: 'patterns-web', version: '1-1', provides: 'pattern() = web' },
    { name: 'broken', version: '1-1', script: 'exit 1' },
  ]);
  await machine.sh('cd /srv/www/rpm/noarch; rpm -i down-1.10* {new,rest}-1.9* gone*; cp file* /srv/salt/file');
  const sls = `
'my:local': {pkgrepo.managed: [baseurl: 'file:///srv/www/rpm', gpgcheck: False, priority: 90, refresh: True, cache: True]}
app: {pkg.installed: [fromrepo: 'my:local', no_recommends: True]}
down: {pkg.installed: [version: '<1.10', hold: True]}
provided: {pkg.installed: [pkgs: [python3-yaml, 'pattern:web'], resolve_capabilities: True]}
file: {pkg.installed: [sources: [file: 'salt://file'], skip_verify: True]}
gone: pkg.removed`;
  expect(await machine.converge(sls, INSTALLED)).toMatchObject({
    'my:local': { repo: 'my:local' },
    app: { app: { old: '', new: '2.0-1' }, lib: { old: '', new: '1.0-1' } },
    down: { down: { old: '1:1.10-1', new: '1.9-1\nhold' } },
    provided: { 'python311-yaml': { new: '6-1' }, 'patterns-web': { new: '1-1' } },
    file: { file: { old: '', new: '1.0-1' } },
    gone: { gone: { old: '1.0-1', new: '' } },
  });
  expect(await machine.sh('zypper --xmlout repos')).toMatch(/priority="90" enabled="1" autorefresh="1" gpgcheck="0"/);
  expect(
    await machine.callEach('pkg', { upgrades: 'list_upgrades()', holds: 'list_holds()', repos: 'list_repos()' }),
  ).toEqual({
    upgrades: { new: '1:1.10-1', rest: '1:1.10-1' },
    holds: ['down-0:1.9-1.*'],
    repos: { 'my:local': expect.objectContaining({ alias: 'my:local', priority: '90', keeppackages: true }) },
  });

  const results = await machine.apply(`
new: pkg.latest
held: {pkg.latest: [name: down]}
locked: {pkg.removed: [name: down]}
nosuch: pkg.installed
broken: pkg.installed
all: {pkg.uptodate: [dist_upgrade: True]}
down: pkg.unheld
freed: pkg.uptodate
'pattern:web': pkg.removed
'my:local': pkgrepo.absent`);
  expect(results).toMatchObject({
    new: { result: true, changes: { new: { old: '1.9-1', new: '1:1.10-1' } } },
    held: { result: false, comment: expect.stringContaining('down is held') },
    locked: { result: false, comment: expect.stringContaining('remove lock') },
    nosuch: { result: false, comment: expect.stringContaining("'nosuch' not found") },
    broken: { result: false, comment: expect.stringContaining('script'), changes: { broken: { new: '1-1' } } },
    all: { result: true, changes: { rest: { old: '1.9-1', new: '1:1.10-1' } } },
    freed: { result: true, changes: { down: { old: '1.9-1', new: '1:1.10-1' } } },
    'pattern:web': { result: true, changes: { 'patterns-web': { new: '' } } },
  });
  expect(await machine.sh('ls /etc/zypp/repos.d')).toBe('');
});

test("trusts a repository's key only with gpgautoimport, through the proxy, and says when it cannot", async () => {
  const machine = await startLeap(PROXY_SETTINGS);
  await publishRpms(machine, packages('app 1.0-1'));
  await machine.sh(`export GNUPGHOME=$(mktemp -d); cd /srv/www/rpm/repodata
    gpg --quiet --batch --passphrase '' --quick-generate-key vendor@example.test rsa2048
    gpg --armor --export >repomd.xml.key; gpg --armor --detach-sign repomd.xml`);
  await serveBehindProxy(machine);
  const vendor = (path: string, more = ''): string =>
    `{pkgrepo.managed: [name: vendor, baseurl: '${HIDDEN_ORIGIN}/${path}', ${more}]}`;
  const results = await machine.apply(`
missing: ${vendor('none', 'gpgautoimport: True')}
plain: ${vendor('rpm')}
untrusted: {pkg.latest: [name: app]}
trusted: ${vendor('rpm', 'gpgcheck: True, gpgautoimport: True')}
app: pkg.latest`);
  expect(verdicts(results)).toEqual({
    missing: 'false same',
    plain: 'true changed',
    untrusted: 'false same',
    trusted: 'true changed',
    app: 'true changed',
  });
  expect(results.missing?.comment).toContain(`${HIDDEN_ORIGIN} was tried through the proxy`);
  expect(results.plain?.changes).toEqual({ repo: 'vendor' });
  expect(results.untrusted?.comment).toContain('Signature verification failed');
});
