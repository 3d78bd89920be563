import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';
import { publishCommit, publishGem, publishNpmPackage, publishWheel, trustOrigin } from './origins.ts';
import {
  CERTIFICATE,
  HIDDEN_ORIGIN,
  HIDDEN_SECURE_ORIGIN,
  PROXY_PASSWORD,
  PROXY_SETTINGS,
  packages,
  publishDebs,
  serveBehindProxy,
} from './repositories.ts';

const PROXY = `ops:${PROXY_PASSWORD}@127.0.0.1:3128`;
const DEAD_PROXY = '127.0.0.1:9';

async function machineBehindProxy(config = '') {
  const machine = await startMachine({ config });
  await machine.sh('mkdir -p /srv/www');
  await serveBehindProxy(machine);
  await trustOrigin(machine);
  return machine;
}

/** From here on, `apply` goes through a master to a daemon, which has no environment of a login. */
async function joinMaster(machine, config = '') {
  await machine.write('/etc/salt/master', 'interface: 127.0.0.1\nauto_accept: true\n');
  await machine.write('/etc/salt/minion', `id: testbox\nmaster: 127.0.0.1\n${config}`);
  await machine.serve('salt-master', 4506);
  await machine.sh('env -i PATH="$PATH" salt-minion </dev/null >/tmp/minion.log 2>&1 &');
  await expect.poll(async () => (await machine.attempt('salt testbox test.ping')).status).toBe(0);
  machine.call = async (...words) =>
    JSON.parse((await machine.attempt('salt --out json testbox "$@"', '', ...words)).stdout).testbox;
}

const ROUTES = [
  ['salt-call', HIDDEN_ORIGIN],
  ['salt-call', HIDDEN_SECURE_ORIGIN],
  ['the master', HIDDEN_ORIGIN],
  ['the master', HIDDEN_SECURE_ORIGIN],
];

test.for(ROUTES)(
  "from %s, pip's own proxy argument serves the install, the check and the upgrade at %s",
  async ([starter, origin]) => {
    const machine = await machineBehindProxy();
    await publishDebs(machine, packages('python3-helper 1.0'));
    await machine.sh(
      "echo 'deb [trusted=yes] file:/srv/www/apt ./' >/etc/apt/sources.list; python3 -m venv --system-site-packages --without-pip /srv/venv",
    );
    await machine.write(
      '/etc/pip.conf',
      `[global]\nindex-url = ${origin}/simple\ntrusted-host = repo.test:8080\nproxy = http://${DEAD_PROXY}\n`,
    );
    await publishWheel(machine, 'demo', '1.0');
    if (starter === 'the master') await joinMaster(machine);
    const sls = (proxy) => `
prerequisites:
  pkg.installed:
    - pkgs: [{{ 'python-helper' if grains.pythonversion[0] == 2 else 'python3-helper' }}]
    - reload_modules: true
demo:
  pip.installed:
    - bin_env: /srv/venv
    - upgrade: True
    - proxy: ${proxy}
    - use_vt: True
    - require: [pkg: prerequisites]`;
    const inspect = 'ls /srv/venv/lib/*/site-packages';
    expect((await machine.converge(sls(PROXY), inspect)).demo).toEqual({ 'demo==1.0': 'Installed' });
    await publishWheel(machine, 'demo', '2.0');
    await publishWheel(machine, 'demo', '3.0rc1');
    expect((await machine.converge(sls(PROXY), inspect)).demo).toEqual({ 'demo==2.0': 'Installed' });

    for (const proxy of [DEAD_PROXY, 'ops:wrong-guess@127.0.0.1:3128']) {
      const { result, comment } = (await machine.apply(sls(proxy))).demo;
      expect(result).toBe(false);
      expect(comment).toContain(
        `${origin}/simple/demo/ could not be fetched through the proxy http://${proxy.replace(/.*@/, '')}`,
      );
      expect(comment).not.toContain('wrong-guess');
    }
  },
);

test.for(ROUTES)(
  "from %s, git and downloads follow /etc/environment to %s, and git's own setting without it",
  async ([starter, origin]) => {
    const machine = await machineBehindProxy();
    const first = await publishCommit(machine, 'one');
    const hash = await machine.sh('cd /srv/www; tar -C /tmp/app -czf app.tgz version; sha256sum app.tgz | cut -c1-64');
    if (starter === 'the master') await joinMaster(machine);
    const clone = `app: {git.latest: [name: '${origin}/app.git', target: /srv/app]}`;
    expect((await machine.apply(clone)).app).toMatchObject({
      result: false,
      comment: expect.stringContaining(`${origin}/app.git`),
    });

    const setting = await machine.apply(
      `http.proxy: {git.config_set: [value: 'http://${PROXY}', global: true]}\n${clone}`,
    );
    expect(setting.app.changes.revision).toEqual({ old: null, new: first });
    expect(JSON.stringify(setting)).not.toContain(PROXY_PASSWORD);

    await machine.sh(`git config --global http.proxy ${DEAD_PROXY}`);
    expect((await machine.apply(clone)).app.comment).toContain(
      `through the proxy ${DEAD_PROXY} (set by git's http.proxy)`,
    );
    await machine.write('/etc/environment', `http_proxy="http://${PROXY}"\nhttps_proxy=http://${PROXY}\n`);
    const second = await publishCommit(machine, 'two');
    const changes = await machine.converge(
      `${clone}
/srv/copy.tgz: {file.managed: [source: '${origin}/app.tgz', source_hash: ${hash}]}
/srv/unpacked: {archive.extracted: [source: '${origin}/app.tgz', source_hash: ${hash}, enforce_toplevel: false]}`,
      'cat /srv/app/version; ls /srv',
    );
    expect(changes.app).toEqual({ revision: { old: first, new: second } });
    expect(await machine.sh('cat /srv/{app,unpacked}/version')).toBe('two\none');
    expect(await machine.call('http.query', `${origin}/app.git/HEAD`, 'status=True')).toEqual({
      status: 200,
      body: 'ref: refs/heads/main\n',
    });
    expect(await machine.call('network.proxy_for', origin)).toEqual({
      proxy: 'http://127.0.0.1:3128',
      reason: 'set by /etc/environment',
    });
  },
);

test.for([HIDDEN_ORIGIN, HIDDEN_SECURE_ORIGIN])(
  "npm, gem and virtualenv follow the minion's proxy to %s, whatever their own files say",
  async (origin) => {
    const machine = await machineBehindProxy(PROXY_SETTINGS);
    await machine.write(
      '/root/.npmrc',
      `proxy=http://${DEAD_PROXY}\nhttps-proxy=http://${DEAD_PROXY}\ncafile=${CERTIFICATE}\nprefix=/srv/node\nfetch-retries=0\nregistry=${origin}/npm/\n`,
    );
    await machine.write(
      '/root/.gemrc',
      `http_proxy: http://${DEAD_PROXY}\n:ssl_ca_cert: ${CERTIFICATE}\n:sources: ['${origin}/ruby/']\n`,
    );
    await machine.write('/srv/salt/requirements/all.txt', '\uFEFF# tools\r\n-r base.txt\r\n');
    await machine.write('/srv/salt/requirements/base.txt', 'demo>=1\n');
    await machine.sh('mkdir -p /srv/node/lib; install -d -o daemon /srv/venv');
    const sls = (version) => `
npm: {npm.installed: [name: demo@latest]}
gem: {gem.installed: [name: demo, version: '>= ${version}']}
/srv/venv:
  virtualenv.managed:
    - venv_bin: venv
    - user: daemon
    - requirements: salt://requirements/all.txt
    - pip_upgrade: true
    - index_url: ${origin}/simple
    - env_vars: {PIP_TRUSTED_HOST: 'repo.test:8080', PIP_CERT: ${CERTIFICATE}}`;
    const inspect =
      'cat /srv/node/lib/node_modules/demo/package.json || true; gem list demo; ls /srv/venv/lib/*/site-packages';
    for (const version of ['1.0.0', '2.0.0']) {
      await Promise.all([
        publishNpmPackage(machine, origin, version),
        publishGem(machine, version),
        publishWheel(machine, 'demo', version),
      ]);
      expect(await machine.converge(sls(version), inspect)).toMatchObject({
        npm: { new: ['demo@latest'] },
        gem: { demo: 'Installed' },
        '/srv/venv': { packages: { new: [`demo==${version}`] } },
      });
    }
    const removed = await machine.converge(
      'npm: {npm.removed: [name: demo]}\ngem: {gem.removed: [name: demo]}',
      inspect,
    );
    expect(removed).toEqual({ npm: { demo: 'Removed' }, gem: { demo: 'Removed' } });

    await machine.write('/etc/salt/minion.d/dead.conf', 'proxy_port: 9\n');
    for (const { result, comment } of Object.values(
      await machine.apply(sls('3.0.0').replace('demo@latest', 'other')),
    )) {
      expect({ result, comment }).toEqual({
        result: false,
        comment: expect.stringMatching(/repo\.test.* through the proxy http:\/\/127\.0\.0\.1:9 /s),
      });
      expect(comment).not.toContain(PROXY_PASSWORD);
    }
  },
);

test('the first place that names a proxy decides', async () => {
  const machine = await startMachine();
  const choice = async (prefix, ...words) =>
    JSON.parse(await machine.sh(`${prefix} salt-call --out json network.proxy_for "$@"`, '', ...words)).local;
  expect(await choice('', 'https://a.test')).toEqual({ proxy: null, reason: 'no proxy is set' });
  await machine.write('/etc/environment', 'HTTPS_PROXY=system:1\r\n');
  expect((await choice('', 'https://a.test')).proxy).toBe('http://system:1');
  expect((await choice('https_proxy=own:2', 'https://a.test')).proxy).toBe('http://own:2');
  const run = await machine.apply(
    "https_proxy: {environ.setenv: [value: 'run:3']}\nask: {module.run: [name: network.proxy_for, url: 'https://a.test']}",
  );
  expect(run.ask.changes.ret.proxy).toBe('http://run:3');
  await machine.write(
    '/etc/salt/minion.d/proxy.conf',
    'proxy_host: minion\nproxy_port: 4\nno_proxy: [b.test, 10.0.0.0/8]\n',
  );
  expect((await choice('https_proxy=own:2', 'https://a.test')).proxy).toBe('http://minion:4');
  expect(await choice('', 'https://www.b.test')).toEqual({ proxy: null, reason: 'no_proxy has b.test' });
  expect((await choice('', 'http://10.1.2.3')).proxy).toBe(null);
  expect((await choice('', 'https://b.test', 'proxy=argument:5')).proxy).toBe('http://argument:5');
});
