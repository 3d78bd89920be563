import { expect, test } from 'vitest';
import { type Facts, minionWith } from '../../test/cases.ts';

const on = (family: string, facts: Facts, kernelrelease = '') =>
  minionWith({ ...facts, options: `grains: {os_family: ${family}, osarch: amd64, kernelrelease: '${kernelrelease}'}` });
const records = (...rows: string[]) => rows.map((row) => `${row.replaceAll('|', '\x1f')}\x1e`).join('');

test('pkg.info_installed leaves out what dpkg has only the configuration of', async () => {
  const listing = records('tool|installed|1.0|all|Ann|tool|admin|||86400|A tool\n that: helps', 'gone|config-files|2');
  const files = { '/usr/share/doc/tool/copyright': 'License: MIT\n\nLicense: GPL-2\nLicense: MIT\n' };
  expect(await on('Debian', { answers: { 'dpkg-query': listing }, files }).returnOf('pkg.info_installed')).toEqual({
    tool: {
      ...{ name: 'tool', version: '1.0', architecture: 'all', packager: 'Ann', source: 'tool', group: 'admin' },
      ...{ install_date: '1970-01-02T00:00:00Z', description: 'A tool\n that: helps', license: 'GPL-2, MIT' },
    },
  });
});

test('pkg.info_installed gives the newest of several rpm versions, or all', async () => {
  const stdout = `package other is not installed\n${records('kernel|5.9-1|5.9', 'kernel|5.10-1|5.10')}`;
  const minion = on('RedHat', { answers: { 'rpm --query': { retcode: 1, stdout } } });
  const words = ['other', 'kernel', 'attr=version'];
  expect(await minion.returnOf('pkg.info_installed', ...words)).toEqual({ kernel: { version: '5.10' } });
  expect(await minion.returnOf('pkg.info_installed', ...words, 'all_versions=True')).toEqual({
    kernel: [
      { edition: '5.10-1', version: '5.10' },
      { edition: '5.9-1', version: '5.9' },
    ],
  });
});

test('pkg.show gives the chosen fields of each version', async () => {
  const answers = { show: 'Package: a\nVersion: 2\nSize: 9\nDepends: b\n\nPackage: a\nVersion: 1\nSize: 8\n\n' };
  expect(await on('Debian', { answers }).returnOf('pkg.show', 'a', 'filter=size')).toEqual({
    a: { 2: { Size: '9' }, 1: { Size: '8' } },
  });
});

test.each<[string, Facts]>([
  [
    'Debian',
    { answers: { checkrestart: 'PACKAGES:1\nSERVICE:cron,7,/sbin/cron\nSERVICE:cron,8,/sbin/cron\nOTHER:a,9,/a\n' } },
  ],
  [
    'RedHat',
    {
      answers: { 'needs-restarting': '7 : /sbin/cron\n9 : -bash\n' },
      files: {
        '/proc/7/cgroup': '0::/system.slice/cron.service\n',
        '/proc/9/cgroup': '0::/user.slice/session-1.scope\n',
      },
    },
  ],
])('pkg.services_need_restart names each service once on %s', async (family, facts) => {
  expect(await on(family, facts).returnOf('pkg.services_need_restart')).toEqual(['cron']);
});

test.each([
  ['6.1.0-9-amd64', ['6.1.0-9-amd64', '6.1.0-18-amd64'], true],
  ['6.1.0-18-amd64', ['6.1.0-9-amd64', '6.1.0-18-amd64', '6.1.0-20-cloud-amd64', '6.1.0-20-amd64-dbg'], false],
  ['6.12.9+deb13-cloud-amd64', ['6.12.43+deb13-cloud-amd64-unsigned'], true],
  ['6.8.0-31-generic', ['unsigned-6.8.0-100-generic', 'generic'], true],
  ['6.1.0-9-amd64', [], expect.stringContaining('no package has a kernel')],
])('kernelpkg.needs_reboot, running %s with %j', async (running, images, expected) => {
  const listing = images.map((image) => `install ok installed linux-image-${image}:amd64 1\n`).join('');
  expect(
    await on('Debian', { answers: { 'dpkg-query': listing } }, running).returnOf('kernelpkg.needs_reboot'),
  ).toEqual(expected);
});

test('pkg_resource.version_compare follows the package manager', async () => {
  const compare = (...words: string[]) => on('Debian', {}).returnOf('pkg_resource.version_compare', ...words);
  expect(await compare('1.10', "'>'", '1.9')).toBe(true);
  expect(await compare('1.0~rc1', '<', '1.0')).toBe(true);
  expect(await compare('1:1.0', '<', '2.0')).toBe(false);
  expect(await compare('1:1.0', '<', '2.0', 'ignore_epoch=True')).toBe(true);
});
