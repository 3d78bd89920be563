import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';
import { publishWheel } from './origins.ts';

test("pip's own settings neither hide a package nor fake an install", async () => {
  const machine = await startMachine();
  await publishWheel(machine, 'certs', '1.0');
  await publishWheel(machine, 'shop', '1.0', 'Provides-Extra: tls\nRequires-Dist: certs; extra == "tls"\n');
  await machine.sh('rm -rf /root/{.config,.pip}; python3 -m venv --system-site-packages --without-pip /srv/venv');
  await machine.write(
    '/etc/pip.conf',
    `[global]\nquiet = 1\nno-index = true\nfind-links = /srv/www/simple/shop /srv/www/simple/certs
[list]\nexclude = shop\nnot-required = true\n`,
  );
  await machine.write('/srv/salt/all.txt', '\uFEFF-r shop.txt # first\r\ncerts==1.0\r\n');
  await machine.write('/srv/salt/shop.txt', 'shop\n');
  const converge = async (state: string, args: string) =>
    (await machine.converge(`x: {pip.${state}: [bin_env: /srv/venv, ${args}]}`, 'ls /srv/venv/lib/*/*')).x;
  expect(await converge('installed', 'requirements: salt://shop.txt')).toEqual({ requirements: true });
  expect(await converge('installed', "name: 'shop[tls]'")).toEqual({ 'certs==1.0': 'Installed' });
  for (const folder of ['a', 'b']) await machine.sh('cp -r /srv/www/simple/certs /srv/$1', '', folder);
  await machine.sh('/srv/venv/bin/python -m pip install --force-reinstall /srv/a/*.whl');
  const moved = "name: 'certs @ file:///srv/b/certs-1.0-py3-none-any.whl'";
  expect(await converge('installed', moved)).toEqual({ 'certs==1.0': 'Installed' });
  expect(await converge('removed', 'requirements: salt://all.txt')).toEqual({ shop: 'Removed', certs: 'Removed' });
});

test('a half-made environment is not left for the next run to accept', async () => {
  const machine = await startMachine();
  await machine.write('/usr/local/bin/failing', '#!/bin/sh\npython3 -m venv --without-pip "$1"; exit 1\n', '755');
  const { x } = await machine.apply('x: {virtualenv.managed: [name: /srv/venv, venv_bin: failing]}');
  expect(x?.result).toBe(false);
  await machine.sh('test ! -e /srv/venv');
});

test('npm and gem answer whatever their own settings say', async () => {
  const machine = await startMachine();
  await machine.write('/root/.npmrc', 'loglevel=silent\npackage-lock-only=true\nglobal=true\nomit=dev\n');
  await machine.write('/root/.gemrc', 'gem: --silent\nlist: --no-versions\n');
  await machine.write('/srv/lib/package.json', '{"name": "demo", "version": "1.0.0"}');
  await machine.write('/srv/app/package.json', '{"dependencies": {"demo": "file:../lib"}}');
  await machine.write(
    '/tmp/demo.gemspec',
    "Gem::Specification.new('demo', '1') { |s| s.summary = 's'; s.authors = ['Ops'] }",
  );
  await machine.sh('cd /tmp; gem build demo.gemspec; gem install --local demo-1.gem');
  const sls = `
npm: {npm.bootstrap: [name: /srv/app]}
gem: {gem.removed: [name: demo]}`;
  expect(await machine.converge(sls, 'ls /srv/app; gem list --norc demo')).toEqual({
    npm: { '/srv/app': 'Bootstrapped' },
    gem: { demo: 'Removed' },
  });
  await machine.sh('test -e /srv/app/node_modules/demo/package.json');
  const { defaultGem } = await machine.apply('defaultGem: {gem.removed: [name: json]}');
  expect(defaultGem).toMatchObject({ result: false, changes: {} });
});

test('a dry run checks no editable package out', async () => {
  const machine = await startMachine();
  await machine.write('/srv/shop/setup.py', 'from setuptools import setup\nsetup(name="shop", version="1")\n');
  await machine.sh(`
    cd /srv/shop; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm one
    python3 -m venv --system-site-packages --without-pip /srv/venv`);
  const address = 'git+file:///srv/shop#egg=shop';
  await machine.write('/srv/salt/editable.txt', `-e ${address}\n`);
  const before = await machine.sh('find /srv/shop /srv/venv');
  const sls = `
named: {pip.installed: [bin_env: /srv/venv, editable: '${address}']}
local: {pip.installed: [bin_env: /srv/venv, editable: /srv/shop]}
listed: {pip.installed: [bin_env: /srv/venv, requirements: salt://editable.txt, upgrade: true, no_index: true]}`;
  expect(await machine.apply(sls, 'test=True')).toMatchObject({
    named: { result: null, pchanges: { editable: true } },
    local: { result: null, pchanges: { editable: true } },
    listed: { result: null, pchanges: { requirements: true } },
  });
  expect(await machine.sh('find /srv/shop /srv/venv')).toBe(before);
});
