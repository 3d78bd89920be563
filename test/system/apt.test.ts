import { expect, test } from 'vitest';
import { type Machine, startMachine, verdicts } from './machine.ts';
import {
  CERTIFICATE,
  HIDDEN_ORIGIN,
  HIDDEN_SECURE_ORIGIN,
  type Package,
  PROXY_PASSWORD,
  PROXY_SETTINGS,
  packages,
  publishDebs,
  serveBehindProxy,
  signDebs,
} from './repositories.ts';

const STATUS = `dpkg -l 'demo-*' 2>/dev/null | awk '$2 ~ /^demo-/ {print $1, $2, $3}'`;
const LISTS = "grep -r '' /etc/apt/sources.list /etc/apt/sources.list.d | sort";

async function subscribed(list: readonly Package[], setup = ''): Promise<Machine> {
  const machine = await startMachine();
  await publishDebs(machine, list);
  await machine.sh(`echo 'deb [trusted=yes] file:/srv/www/apt ./' >/etc/apt/sources.list; cd /srv/www/apt; ${setup}`);
  return machine;
}

test('installs, pins, downgrades, upgrades, holds, removes and purges', async () => {
  const twice = ['bound', 'down', 'held', 'new'].flatMap((name) => [`demo-${name} 1.9-1`, `demo-${name} 1.10-1`]);
  const machine = await subscribed(
    packages(
      ...twice,
      'demo-app 1:2.0 demo-lib',
      'demo-lib 1.0',
      'demo-gone 1.0',
      'demo-purged 1.0',
      'demo-barred 1.0',
    ),
    'dpkg -i demo-down_1.10-1.deb demo-{held,new}_1.9-1.deb demo-{gone,purged}_1.0.deb; apt-mark hold demo-held; echo edited >/etc/demo-new.conf',
  );
  const sls = `
demo-app: {pkg.installed: [{version: '2.0'}]}
pinned: {pkg.installed: [{pkgs: [{demo-bound: '>=1,<1.10'}, {demo-down: 1.9*}, {demo-held: 1.10-1}]}]}
demo-new: pkg.latest
held: {pkg.held: [{pkgs: [demo-lib, demo-barred]}]}
demo-gone: pkg.removed
demo-pur*: pkg.purged`;
  expect(await machine.converge(sls, STATUS)).toMatchObject({
    'demo-app': { 'demo-app': { old: '', new: '1:2.0' }, 'demo-lib': { old: '', new: '1.0' } },
    pinned: { 'demo-down': { old: '1.10-1', new: '1.9-1' } },
    'demo-new': { 'demo-new': { old: '1.9-1', new: '1.10-1' } },
    'demo-pur*': { installed: { 'demo-purged': { old: '1.0', new: '' } }, removed: {} },
  });
  expect((await machine.sh(STATUS)).split('\n')).toEqual([
    'ii demo-app 1:2.0',
    'hn demo-barred <none>',
    'ii demo-bound 1.9-1',
    'ii demo-down 1.9-1',
    'rc demo-gone 1.0',
    'hi demo-held 1.10-1',
    'hi demo-lib 1.0',
    'ii demo-new 1.10-1',
  ]);
  expect(await machine.sh('cat /etc/demo-new.conf')).toBe('edited');
  expect(await machine.call('pkg.list_upgrades')).toEqual({ 'demo-bound': '1.10-1', 'demo-down': '1.10-1' });
  expect(await machine.call('pkg.list_repo_pkgs', 'demo-bo*')).toEqual({ 'demo-bound': ['1.10-1', '1.9-1'] });
  expect(await machine.converge('all: pkg.uptodate', STATUS)).toEqual({
    all: { 'demo-bound': { old: '1.9-1', new: '1.10-1' }, 'demo-down': { old: '1.9-1', new: '1.10-1' } },
  });
});

test('installs a file with its dependencies, repairs altered files and answers questions', async () => {
  const machine = await subscribed(
    packages('demo-file 1.0 demo-lib', 'demo-lib 1.0', 'demo-hurt 1.0'),
    'cp demo-file_1.0.deb /srv/salt/download; dpkg -i demo-hurt_1.0.deb; echo x >/usr/share/demo-hurt.data',
  );
  const sls = `
file: {pkg.installed: [{sources: [{demo-file: 'salt://download'}]}]}
demo-hurt: {pkg.installed: [{pkg_verify: True}]}
demo:
  debconf.set:
    - data: {demo/on: {type: boolean, value: True}, demo/secret: {type: password, value: hunter2}}`;
  expect(await machine.converge(sls, `${STATUS}; debconf-get-selections | grep ^demo`)).toEqual({
    file: { 'demo-file': { old: '', new: '1.0' }, 'demo-lib': { old: '', new: '1.0' } },
    'demo-hurt': { 'demo-hurt': { old: '1.0', new: '1.0' } },
    demo: { 'demo/on': 'true', 'demo/secret': '(password hidden)' },
  });
  expect(await machine.sh('cat /usr/share/demo-hurt.data')).toBe('1.0');
  expect(await machine.call('debconf.show', 'demo')).toContainEqual(['demo/secret', 'password', 'hunter2']);
});

test('fails with the reason, and takes no name for an option, a removal or a search', async () => {
  const broken = { name: 'demo-broken', version: '1.0', script: 'echo no such database; exit 1' };
  const machine = await subscribed([...packages('demo-a 1.0', 'demo-b 1.0'), broken], 'dpkg -i demo-a_1.0.deb');
  const results = await machine.apply(`
option: {pkg.installed: [{name: --purge}]}
demo-a-: pkg.installed
demo.b: pkg.installed
demo-b: {pkg.installed: [{version: '9'}]}
demo-broken: pkg.installed`);
  expect(Object.values(results).map(({ result }) => result)).toEqual([false, false, false, false, false]);
  expect(results['demo-b']?.comment).toContain('no repository has version 9 of demo-b (there is 1.0)');
  expect(results['demo-broken']?.comment).toContain('no such database');
  expect(await machine.sh(STATUS)).toBe('ii demo-a 1.0\niF demo-broken 1.0');
});

test.each([HIDDEN_ORIGIN, HIDDEN_SECURE_ORIGIN])(
  'reaches %s through the proxy, checks signatures, and never calls it up to date when it cannot',
  async (origin) => {
    const machine = await startMachine({ config: PROXY_SETTINGS });
    await publishDebs(machine, packages('demo-app 1.0'));
    await signDebs(machine);
    await serveBehindProxy(machine);
    await machine.write('/etc/apt/apt.conf.d/proxy', 'Acquire::http::Proxy "http://127.0.0.1:9";\n');
    await machine.write('/etc/apt/apt.conf.d/trust', `Acquire::https::CaInfo "${CERTIFICATE}";\n`);
    const sls = `
vendor:
  pkgrepo.managed:
    - name: deb [signed-by=/etc/apt/keyrings/vendor.asc] ${origin}/apt ./
    - file: /etc/apt/sources.list.d/vendor.sources
    - key_url: ${HIDDEN_ORIGIN}/key.asc
    - aptkey: False
demo-app: pkg.latest`;
    expect((await machine.converge(sls, LISTS))['demo-app']).toEqual({ 'demo-app': { old: '', new: '1.0' } });

    await machine.sh('sed -i s/3128/3129/ /etc/salt/minion');
    for (const words of [[], ['test=True']]) {
      const { 'demo-app': state } = await machine.apply(sls, ...words);
      expect(state?.result).toBe(false);
      expect(state?.comment).toContain(`${origin} was tried through the proxy http://127.0.0.1:3129`);
      expect(state?.comment).not.toContain(PROXY_PASSWORD);
    }
  },
);

test('takes from a key server only the key that was asked for, and drops it with the repository', async () => {
  const machine = await startMachine();
  await publishDebs(machine, packages('demo-app 1.0'));
  const fingerprint = await signDebs(machine);
  await machine.sh('mkdir /srv/www/pks; cp /srv/www/key.asc /srv/www/pks/lookup');
  await serveBehindProxy(machine);
  const line = 'deb http://127.0.0.1:8080/apt ./';
  const managed = (id: string): string =>
    `vendor: {pkgrepo.managed: [{name: '${line}'}, {keyid: '${id}'}, {keyserver: 'hkp://127.0.0.1:8080'}]}`;
  const keys = `ls /etc/apt/trusted.gpg.d | grep -c ${fingerprint} || true`;

  expect((await machine.apply(managed('DEADBEEF'))).vendor?.result).toBe(false);
  expect(await machine.sh(`cat /etc/apt/sources.list; ${keys}`)).toBe('0');
  await machine.converge(`${managed(fingerprint.slice(-16))}\ndemo-app: pkg.installed`, LISTS);
  expect(await machine.sh(`cat /etc/apt/sources.list; ${keys}`)).toBe(`${line}\n1`);
  await machine.converge(`${line}: {pkgrepo.absent: [{keyid: '${fingerprint}'}]}`, LISTS);
  expect(await machine.sh(`cat /etc/apt/sources.list; ${keys}`)).toBe('0');

  const { gone } = await machine.apply("gone: {pkgrepo.managed: [{name: 'deb http://127.0.0.1:9/apt ./'}]}");
  expect(gone).toMatchObject({ result: false, comment: expect.stringContaining('http://127.0.0.1:9 was tried') });
});

test('registers, pins and withdraws alternatives', async () => {
  const machine = await startMachine();
  await machine.sh(`touch /opt/{old,low,high,page}
    update-alternatives --install /usr/local/bin/demo demo /opt/old 50 --slave /opt/manual demo.1 /opt/page`);
  const sls = `
{% for name, priority in [('low', 10), ('high', 20)] %}
{{ name }}: {alternatives.install: [{name: demo}, {link: /usr/local/bin/demo}, {path: /opt/{{ name }} }, {priority: {{ priority }} }]}
{% endfor %}
pin: {alternatives.set: [{name: demo}, {path: /opt/low}]}
drop: {alternatives.remove: [{name: demo}, {path: /opt/old}]}`;
  const inspect = 'update-alternatives --query demo';
  await machine.converge(sls, inspect);
  expect(await machine.call('alternatives.show_current', 'demo')).toBe('/opt/low');
  await machine.converge('demo: alternatives.auto', inspect);
  expect(await machine.sh('readlink -f /usr/local/bin/demo')).toBe('/opt/high');
});

test('respects holds, and removes packages that are only half there', async () => {
  const machine = await subscribed(
    [
      ...packages('demo-held 1.0', 'demo-held 2.0', 'demo-raw 1.0'),
      { name: 'demo-half', version: '1.0', script: 'exit 1' },
    ],
    'dpkg -i demo-held_1.0.deb; apt-mark hold demo-held; dpkg -i demo-half_1.0.deb || dpkg --unpack demo-raw_1.0.deb',
  );
  const results = await machine.apply(`
refused: {pkg.latest: [name: demo-held, update_holds: False]}
usual: {pkg.latest: [name: demo-held]}
unset: {pkg.installed: [name: demo-held, version: '2.0', update_holds: ]}
other: {pkg.held: [name: demo-held, version: '2.0']}
same: {pkg.held: [name: demo-held, version: '1.0']}
half: {pkg.purged: [pkgs: [demo-half, demo-raw]]}`);
  expect(verdicts(results)).toEqual({
    refused: 'false same',
    usual: 'false same',
    unset: 'false same',
    other: 'false same',
    same: 'true same',
    half: 'true changed',
  });
  expect(await machine.sh(STATUS)).toBe('hi demo-held 1.0');
});

/** Holds a lock as apt does, until a command has been seen to run twice. */
const HOLD_LOCK = `
import fcntl, os, sys, time
with open(sys.argv[1], 'w') as lock:
    fcntl.lockf(lock, fcntl.LOCK_EX)
    if os.fork():
        while open('/tmp/tries').read().count(sys.argv[2]) < 2: time.sleep(0.05)
    else:
        os.execvp('salt-call', ['salt-call', *sys.argv[3:]])
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))`;

test('waits for the lock of the downloads, and for that which apt-mark needs', async () => {
  const machine = await subscribed(packages('demo-app 1.0'), 'apt-get update; : >/tmp/tries');
  for (const program of ['apt-get', 'apt-mark']) {
    await machine.write(
      `/usr/local/sbin/${program}`,
      `#!/bin/sh\necho ${program} >>/tmp/tries; exec /usr/bin/${program} "$@"`,
      '755',
    );
  }
  await machine.sh('timeout 120 python3 - /var/cache/apt/archives/lock apt-get pkg.install demo-app', HOLD_LOCK);
  await machine.sh('timeout 120 python3 - /var/lib/dpkg/lock-frontend apt-mark pkg.hold demo-app', HOLD_LOCK);
  expect(await machine.sh(STATUS)).toBe('hi demo-app 1.0');
});

test("keeps a paragraph's own key, and bytes that are not UTF-8, when it edits sources", async () => {
  const machine = await subscribed(packages('demo-app 1.0'));
  const key = 'Signed-By:\n -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n /AAA\n -----END PGP PUBLIC KEY BLOCK-----\n';
  const paragraph = (comps: string): string =>
    `# caf\xe9\nTypes: deb\nURIs: file:/srv/x\nSuites: stable\nComponents: ${comps}\n${key}`;
  await machine.write('/etc/apt/sources.list.d/x.sources', Buffer.from(paragraph('main old'), 'latin1'));
  const results = await machine.apply(`
deb file:/srv/x stable old: pkgrepo.absent
deb file:/srv/x stable main: {pkgrepo.managed: [refresh: False]}
deb file:/srv/x stable main new: {pkgrepo.managed: [refresh: False]}`);
  expect(Object.values(verdicts(results))).toEqual(['true changed', 'true same', 'true changed']);
  await machine.sh('cmp - /etc/apt/sources.list.d/x.sources', Buffer.from(paragraph('main new'), 'latin1'));
});
