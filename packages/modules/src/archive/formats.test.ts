import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

const DATA = 'data\n'.repeat(20_000);

/** A minion whose `salt://NAME` is what a shell script prints. The script finds the file `app/data`. */
function minionWith(name: string, script: string): FileMinion {
  const minion = new FileMinion({ 'src/app/data': DATA });
  const zip = `zip() { python3 -c "import sys, zipfile as z; f = z.ZipFile('z', 'w', z.ZIP_$1); $2
f.write('app/data'); f.close()"; cat z; }`;
  minion.write(
    `salt/${name}`,
    execFileSync('sh', ['-ec', `${zip}\n${script}`], { cwd: minion.path('src'), stdio: 'pipe' }),
  );
  return minion;
}

test.each([
  ['a launcher before it', 'a.zip', 'echo "#!/bin/sh"; zip DEFLATED'],
  ['bytes after it', 'a.zip', 'zip DEFLATED; head -c 70000 /dev/zero'],
  ['an end signature in its comment', 'a.zip', `zip STORED "f.comment = b'PK\\5\\6' + bytes(30)"`],
  ['zip64 records behind a stub', 'a.zip', 'echo stub; zip DEFLATED "z.ZIP64_LIMIT = 1"'],
  ['bzip2 members', 'a.zip', 'zip BZIP2'],
  ['LZMA members', 'a.zip', 'zip LZMA'],
  // Without compression, Deflate64 is the same as Deflate.
  [
    'Deflate64 members',
    'a.zip',
    `zip DEFLATED "f.write('app/data', compresslevel=0); f.filelist[0].compress_type = 9; f.close(); exit()"`,
  ],
  ['an entry for its root', 'a.zip', `zip STORED "f.writestr(z.ZipInfo('/'), ''); f.writestr(z.ZipInfo('./'), '')"`],
  ['a signature after it', 'a.tgz', 'tar cz app; echo signature'],
  ['a signature after it', 'a.txz', 'tar cJ app; echo signature'],
  ['several gzip members', 'a.tgz', 'tar cf t app; head -c 512 t | gzip; tail -c +513 t | gzip; echo signature'],
  ['absolute names', 'a.tar', 'tar cP --transform=s,^,/, app'],
  ['an entry for its root', 'a.tar', 'chmod 700 .; tar c .'],
])('an archive with %s (%s) is unpacked', async (_, name, script) => {
  const minion = minionWith(name, script);
  const { mode } = statSync(minion.out);
  await minion.converge('archive.extracted', '', { source: `salt://${name}`, enforce_toplevel: false, clean: true });
  expect(minion.tree()).toEqual({ 'app/': '', 'app/data': DATA });
  expect(statSync(minion.out).mode).toBe(mode);
});

test.each([
  ['is empty', 'a.tar', ':'],
  ['is a short message', 'a.tgz', 'echo Not Found | gzip'],
  ['has a wrong checksum', 'a.tgz', 'tar cz app | head -c -8; echo 12345678 signature'],
  ['has a damaged second stream', 'a.txz', 'tar cf t app; head -c 512 t | xz; tail -c +513 t | xz | head -c 50'],
  ['is cut short', 'a.zip', 'zip DEFLATED | head -c -30'],
  ['has a damaged member', 'a.zip', 'zip BZIP2 >a; head -c 60 a; printf XX; tail -c +63 a'],
])('an archive that %s (%s) is refused', async (_, name, script) => {
  await minionWith(name, script).refusal('archive.extracted', 'to', { source: `salt://${name}` });
});

test('names that are not UTF-8 are unpacked once', async () => {
  const minion = minionWith('a.tar', `touch "$(printf 'caf\\351')"; tar c caf*`);
  const args = { source: 'salt://a.tar', enforce_toplevel: false };
  await minion.state('archive.extracted', '', args);
  expect(readdirSync(minion.out, 'latin1')).toEqual(['café']);
  expect(await minion.state('archive.extracted', '', args)).toMatchObject({ result: true, changes: {} });
});

test('excludes leave members out of a zip, and stripping everything is an error', async () => {
  const zipped = minionWith('a.zip', `zip STORED "f.writestr('app/doc', '')"`);
  await zipped.converge('archive.extracted', '', { source: 'salt://a.zip', excludes: '*/data' });
  expect(zipped.tree()).toEqual({ 'app/': '', 'app/doc': '' });
  const args = { source: 'salt://a.tar', options: '--strip-components=2' };
  expect(await minionWith('a.tar', 'tar c app').refusal('archive.extracted', '', args)).toContain('nothing to unpack');
});

test.each(['tar cz app', 'echo damaged'])('keep_source: False leaves no copy of `%s`', async (script) => {
  const minion = minionWith('a.tgz', script);
  await minion.state('archive.extracted', '', { source: 'salt://a.tgz', keep_source: false });
  const cached = readdirSync(minion.path('cache'), { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  const source = readFileSync(minion.path('salt/a.tgz'));
  expect(cached.filter(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`).equals(source))).toEqual([]);
});

test('archive.zip replaces an archive, and a failed tar fails its job and module.run', async () => {
  const minion = new FileMinion({ 'out/a': '', 'out/b': '' });
  const [path, cwd] = [minion.path('out/bundle'), `cwd=${minion.out}`];
  expect(await minion.returnOf('archive.zip', path, '.', cwd)).toHaveLength(2);
  await minion.job('archive.zip', path, 'b', cwd);
  expect(await minion.returnOf('archive.list', path, 'zip')).toEqual(['b']);
  const absent = minion.path('absent');
  expect(await minion.job('archive.tar', 'tf', absent)).toMatchObject({ retcode: 1, return: expect.any(Array) });
  await minion.refusal('module.run', '', { 'archive.tar': ['tf', absent] });
});
