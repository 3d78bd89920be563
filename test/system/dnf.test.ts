import { expect, test } from 'vitest';
import { startMachine, verdicts } from './machine.ts';
import {
  CERTIFICATE,
  HIDDEN_ORIGIN,
  HIDDEN_SECURE_ORIGIN,
  PROXY_PASSWORD,
  PROXY_SETTINGS,
  packages,
  publishRpms,
  serveBehindProxy,
} from './repositories.ts';

const RED_HAT = 'grains: {os_family: RedHat}\n';
const INSTALLED = 'rpm -qa | sort; cat /etc/yum.repos.d/* /etc/dnf/plugins/versionlock.list';

test('configures a repository, then installs, pins, downgrades, upgrades, holds and removes', async () => {
  const machine = await startMachine({ config: RED_HAT });
  const twice = ['bound', 'down', 'new'].flatMap((name) => [`demo-${name} 1.9-1`, `demo-${name} 1.10-1`]);
  await publishRpms(
    machine,
    packages(...twice, 'demo-app 1:2.0-1 demo-lib', 'demo-lib 1.0-1', 'demo-gone 1.0-1', 'demo-file 1.0-1'),
  );
  await machine.sh(
    'cd /srv/www/rpm/noarch; rpm -i demo-down-1.10* demo-new-1.9* demo-gone*; cp demo-file* /srv/salt/file.rpm',
  );
  const sls = `
local: {pkgrepo.managed: [{humanname: Local}, {baseurl: 'file:///srv/www/rpm'}, {gpgcheck: False}]}
demo-app: {pkg.installed: [{version: '2.0'}]}
pinned: {pkg.installed: [{pkgs: [{demo-bound: '<1.10'}, {demo-down: 1.9-1}]}, {hold: True}]}
file: {pkg.installed: [{sources: [{demo-file: 'salt://file.rpm'}]}]}
demo-gone: pkg.removed`;
  expect(await machine.converge(sls, INSTALLED)).toMatchObject({
    local: { repo: 'local' },
    'demo-app': { 'demo-app': { old: '', new: '1:2.0-1' }, 'demo-lib': { old: '', new: '1.0-1' } },
    file: { 'demo-file': { old: '', new: '1.0-1' } },
    'demo-gone': { 'demo-gone': { old: '1.0-1', new: '' } },
  });
  expect(await machine.sh('cat /etc/yum.repos.d/local.repo')).toBe(
    '[local]\nname=Local\nbaseurl=file:///srv/www/rpm\ngpgcheck=0\nenabled=1',
  );
  expect(await machine.call('pkg.version', 'demo-bound', 'demo-down')).toEqual({
    'demo-bound': '1.9-1',
    'demo-down': '1.9-1',
  });
  expect(await machine.call('pkg.list_upgrades')).toEqual({ 'demo-new': '1.10-1' });

  const moved = 'demo-down: {pkg.installed: [{version: 1.10-1}, {update_holds: UPDATE}]}';
  expect((await machine.apply(moved.replace('UPDATE', 'False')))['demo-down']?.result).toBe(false);
  const later = `${moved.replace('UPDATE', 'True')}\ndemo-new: pkg.latest\ndemo-bound: pkg.unheld\nall: pkg.uptodate`;
  const results = await machine.apply(later);
  expect(results).toMatchObject({
    'demo-down': { result: true, changes: { 'demo-down': { old: '1.9-1', new: '1.10-1' } } },
    'demo-new': { result: true, changes: { 'demo-new': { old: '1.9-1', new: '1.10-1' } } },
    all: { result: true, changes: { 'demo-bound': { old: '1.9-1', new: '1.10-1' } } },
  });
  expect(await machine.call('pkg.list_holds')).toEqual(['demo-down-0:1.10-1.*']);
  await machine.apply('demo-down: {pkg.unheld: [version: 1.9-1]}\nlisted: {pkg.unheld: [pkgs: [demo-down: 1.9-1]]}');
  expect(await machine.call('pkg.list_holds')).toEqual(['demo-down-0:1.10-1.*']);
  await machine.converge('demo-down: {pkg.unheld: [version: 1.10-1]}', INSTALLED);
  expect(await machine.call('pkg.list_holds')).toEqual([]);
  await machine.converge('local: pkgrepo.absent', INSTALLED);
  expect(await machine.sh('ls /etc/yum.repos.d')).toBe('');
});

test.each([HIDDEN_ORIGIN, HIDDEN_SECURE_ORIGIN])(
  'reaches %s through the proxy, checks signatures, and never calls it up to date when it cannot',
  async (origin) => {
    const machine = await startMachine({ config: RED_HAT + PROXY_SETTINGS });
    await publishRpms(machine, packages('demo-app 1.0-1'));
    await serveBehindProxy(machine);
    await machine.sh('echo proxy=http://127.0.0.1:9 >>/etc/dnf/dnf.conf');
    const vendor = `vendor: {pkgrepo.managed: [{baseurl: '${origin}/rpm'}, {sslcacert: ${CERTIFICATE}}, {username: ops}, {password: hunter2}]}\n`;
    const { 'demo-app': unsigned } = await machine.apply(`${vendor}demo-app: pkg.installed`);
    expect(unsigned).toMatchObject({ result: false, comment: expect.stringContaining('GPG') });
    expect(unsigned?.comment).not.toContain('hunter2');
    const sls = `${vendor}demo-app: {pkg.latest: [{skip_verify: True}]}`;
    expect((await machine.converge(sls, INSTALLED))['demo-app']).toEqual({ 'demo-app': { old: '', new: '1.0-1' } });

    await machine.sh('sed -i s/3128/3129/ /etc/salt/minion');
    const { 'demo-app': state } = await machine.apply(sls);
    expect(state?.result).toBe(false);
    expect(state?.comment).toContain(`${origin} was tried through the proxy http://127.0.0.1:3129`);
    expect(state?.comment).not.toContain(PROXY_PASSWORD);
  },
);

test('refuses to hold an unknown package, lifts excludes, and passes options to an upgrade', async () => {
  const machine = await startMachine({ config: RED_HAT });
  await publishRpms(machine, packages('demo-app 1.0-1', 'demo-app 2.0-1'));
  await machine.write(
    '/etc/yum.repos.d/local.repo',
    '[local]\nbaseurl=file:///srv/www/rpm\ngpgcheck=0\nexcludepkgs=demo-app-1*\n',
  );
  const results = await machine.apply(`
nosuch: pkg.held
demo-app: {pkg.installed: [version: 1.0-1, disableexcludes: all, refresh: False]}
others: {pkg.uptodate: [exclude: demo-app]}`);
  expect(verdicts(results)).toEqual({ nosuch: 'false same', 'demo-app': 'true changed', others: 'true same' });
  expect(await machine.sh('rpm -qa')).toBe('demo-app-1.0-1.noarch');
});
