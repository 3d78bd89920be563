import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PartFile, packParts } from '../packages/cli/src/launch/part-file.ts';
import { Parts } from '../packages/cli/src/launch/parts.ts';
import { builtinTables } from '../packages/modules/src/index.ts';
import { BIN, launch, startFleet } from './support/fleet.ts';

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

/** A copy of the programs that run from parts, with a masterless minion. It has no place for bytecode. */
function copyOfParts() {
  const dist = mkdtempSync(join(tmpdir(), 'muster-dist-'));
  onTestFinished(() => rmSync(dist, { recursive: true }));
  for (const name of ['bin/salt-call', 'lib/parts.js']) cpSync(join(BIN, '..', name), join(dist, name));
  writeFileSync(join(dist, 'cache'), '');
  mkdirSync(join(dist, 'salt'));
  const settings = { id: 'one', root_dir: dist, file_client: 'local', file_roots: { base: [join(dist, 'salt')] } };
  writeFileSync(join(dist, 'minion'), JSON.stringify({ ...settings, enable_fqdns_grains: false }));
  const call = (...args) => launch(join(dist, 'bin/salt-call'), ['-c', dist, '--out=json', ...args]).done;
  return { dist, call, parts: join(dist, 'lib/parts.js') };
}

/** Has each part whose source file matches throw when it is run. */
function breakParts(path, pattern) {
  const file = new PartFile(path);
  const parts = Array.from({ length: file.count }, (_, index) => {
    const [title] = file.read(index).toString().split('\n');
    return pattern.test(title) ? Buffer.from(`${title}\nthrow new Error('${title} was loaded')`) : file.read(index);
  });
  file.close();
  writeFileSync(path, packParts(file.stamp, parts));
}

test('a job loads no domain that it does not call, nor Jinja, YAML, the state engine or the Python host', async () => {
  const fleet = await startFleet();
  const { dist, parts } = copyOfParts();
  for (const name of ['package.json', 'bin/salt-minion', 'lib/salt-minion.bundle.js', 'lib/job.cjs']) {
    cpSync(join(BIN, '..', name), join(dist, name));
  }
  breakParts(parts, /modules\/src\/(?!machine\/)\w+\/|packages\/(templates|states)\/|\/python\/|yaml|nunjucks/);
  const env = { NODE_PATH: join(BIN, '../../node_modules') };
  fleet.launch(join(dist, 'bin/salt-minion'), ['-c', fleet.configureMinion('one')], { env });
  await expect.poll(() => fleet.tagged('salt/minion/one/start')).toHaveLength(1);
  expect((await fleet.job('one', 'disk.usage')).one).toMatchObject({ retcode: 0, return: { '/': {} } });
  expect((await fleet.job('one', 'git.versoin')).one.return).toContain('Did you mean git.version');
  expect((await fleet.job('one', 'git.version')).one.retcode).not.toBe(0);
});

test('a build has the functions and states of the sources, and a template asks for one without loading it', async () => {
  const { call, parts } = copyOfParts();
  const { functions, states } = builtinTables();
  const listed = async (fun) => JSON.parse((await call(fun)).stdout).local;
  expect(await listed('sys.list_functions')).toEqual([...functions.keys()].sort());
  expect(await listed('sys.list_state_functions')).toEqual([...states().keys()].sort());
  breakParts(parts, /modules\/src\/git\//);
  const { stdout } = await call('slsutil.renderer', "string=x{{ ['git.clone' in salt, 'git.x' in salt] }}");
  expect(JSON.parse(stdout).local).toBe('x[True, False]');
});

test.each([
  ['removes the installed files goes on with the build that it began with', 'rm -r lib', 0, 'Y2Fm6Q=='],
  ['overwrites the code in place stops, and runs none of the other build', 'cp other lib/parts.js', 1, 'written over'],
])('a run that %s', async (_, upgrade, code, expected) => {
  const { dist, call, parts } = copyOfParts();
  const { stamp } = new PartFile(parts);
  writeFileSync(join(dist, 'other'), readFileSync(parts, 'latin1').replaceAll(stamp.slice(0, 16), 'f'.repeat(16)));
  const template = `{% do salt['cmd.run']('${upgrade}', cwd='${dist}') -%}
{{ salt['hashutil.base64_b64encode']('café'.encode('cp1252')) }}`;
  writeFileSync(join(dist, 'salt/upgrade.jinja'), template);
  const ended = await call('slsutil.renderer', 'salt://upgrade.jinja', 'default_renderer=jinja');
  expect([ended.code, ended.stdout + ended.stderr]).toEqual([code, expect.stringContaining(expected)]);
});

test('a part runs once, and never from the bytecode of another build of the same length', () => {
  const { dist } = copyOfSalt();
  const path = join(dist, 'lib/parts.js');
  const run = (word) => {
    const codes = ['seen.push($part(1), $part(1));', `seen.push('${word}'); return { word: '${word}' };`];
    const parts = codes.map((code) => Buffer.from(`//part\n(function ($part, seen) { ${code} })`));
    writeFileSync(path, packParts(word, parts));
    const seen = [];
    new Parts(path).run('job', seen);
    return seen;
  };
  for (const word of ['one', 'one', 'two']) expect(run(word)).toEqual([word, { word }, { word }]);
  expect(readdirSync(join(dist, 'cache'))).toHaveLength(1);
});
