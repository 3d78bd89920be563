import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

const LOOSE = { enforce_toplevel: false };

/** Packs paths under `src` into the file tree. */
function pack(minion: FileMinion, name: string, ...words: string[]): string {
  minion.write(`salt/${name}`, '');
  execFileSync('tar', ['-caf', minion.path(`salt/${name}`), ...words], { cwd: minion.path('src'), stdio: 'pipe' });
  return `salt://${name}`;
}

describe('tar', () => {
  test('odd names are found again, and a missing file is put back', async () => {
    const names = ['a b', 'é', 'back\\slash', 'new\nline', 'x -> y', ' lead'];
    const minion = new FileMinion(Object.fromEntries(names.map((name) => [`src/app/${name}`, name])));
    const args = { source: pack(minion, 'a.tar.gz', 'app') };
    await minion.converge('archive.extracted', 'to', args);
    rmSync(minion.path('out/to/app/é'));
    await minion.converge('archive.extracted', 'to', args);
    expect(readdirSync(minion.path('out/to/app')).sort()).toEqual(names.sort());
  });

  test.each(['--strip-components=1', '--strip 1', 'xzf --strip-components 1', '--transform s,^app/,,'])(
    'the options %s settle',
    async (options) => {
      const minion = new FileMinion({ 'src/app/bin/run': 'run' });
      await minion.converge('archive.extracted', 'to', { source: pack(minion, 'a.tgz', 'app/bin'), options });
      expect(minion.tree()).toEqual({ 'to/': '', 'to/bin/': '', 'to/bin/run': 'run' });
    },
  );

  test('a changed archive is unpacked again only with source_hash_update', async () => {
    const minion = new FileMinion({ 'src/app/f': '1' });
    const source = pack(minion, 'a.tar', 'app');
    await minion.converge('archive.extracted', 'to', { source });
    minion.write('src/app/f', '2');
    pack(minion, 'a.tar', 'app');
    expect((await minion.state('archive.extracted', 'to', { source })).changes).toEqual({});
    await minion.converge('archive.extracted', 'to', { source, source_hash_update: true });
    expect(minion.read('out/to/app/f')).toBe('2');
  });

  test('a member above the target is refused', async () => {
    const minion = new FileMinion({ 'src/f': 'x' });
    const source = pack(minion, 'a.tar', '-P', '--transform=s,^,../,', 'f');
    expect(await minion.refusal('archive.extracted', 'to', { source, ...LOOSE })).toContain('outside the target');
  });

  test("nothing is written through the archive's own link", async () => {
    const minion = new FileMinion({ 'src/d/f': 'x', 'out/elsewhere/kept': '' });
    symlinkSync(minion.path('out/elsewhere'), minion.path('src/link'));
    const source = pack(minion, 'a.tar', '--transform=s,^d/,link/,', 'link', 'd/f');
    await minion.refusal('archive.extracted', 'to', { source, ...LOOSE });
  });

  test('a link in the target is entered only if it stays inside', async () => {
    const minion = new FileMinion({ 'src/app/f': 'x', 'out/elsewhere/kept': '', 'out/to/real/kept': '' });
    const source = pack(minion, 'a.tar', 'app');
    symlinkSync('../elsewhere', minion.path('out/to/app'));
    expect(await minion.refusal('archive.extracted', 'to', { source, force: true })).toContain('leads out');
    rmSync(minion.path('out/to/app'));
    symlinkSync('real', minion.path('out/to/app'));
    await minion.converge('archive.extracted', 'to', { source });
    expect(minion.read('out/to/real/f')).toBe('x');
  });

  test('a file replaces a link, and not what the link leads to', async () => {
    const minion = new FileMinion({ 'src/app/f': 'new', 'out/precious': 'old', 'out/to/app/other': '' });
    symlinkSync('../../precious', minion.path('out/to/app/f'));
    await minion.state('archive.extracted', 'to', { source: pack(minion, 'a.tar', 'app'), overwrite: true });
    expect(minion.tree()).toMatchObject({ precious: 'old', 'to/app/f': 'new' });
  });

  test.each(['-P', '-C /', '--directory=/', '--absolute-names'])('the option %s is refused', async (options) => {
    const minion = new FileMinion({ 'src/app/f': '' });
    const args = { source: pack(minion, 'a.tar', 'app'), options };
    expect(await minion.refusal('archive.extracted', 'to', args)).toContain('cannot be used');
  });
});

describe('zip', () => {
  const fixture = (name: string): Buffer => readFileSync(new URL(`fixtures/${name}.zip`, import.meta.url));

  test('modes and links are kept', async () => {
    const minion = new FileMinion({ 'salt/a.zip': fixture('plain') });
    await minion.converge('archive.extracted', 'to', { source: 'salt://a.zip' });
    expect(minion.tree()).toMatchObject({ 'to/app/start': '-> run', 'to/app/run': 'run\n'.repeat(50) });
    expect(statSync(minion.path('out/to/app/run')).mode & 0o777).toBe(0o750);
  });

  test('a wrong password removes nothing, even with clean', async () => {
    const minion = new FileMinion({ 'salt/a.zip': fixture('password'), 'out/to/app/mine': '' });
    const args = { source: 'salt://a.zip', clean: true };
    expect(await minion.refusal('archive.extracted', 'to', args)).toContain('needs a password');
    expect(await minion.refusal('archive.extracted', 'to', { ...args, password: 'wrong' })).toContain('password right');
    await minion.converge('archive.extracted', 'to', { ...args, password: 'sesame' });
    expect(minion.tree()).toEqual({ 'to/': '', 'to/app/': '', 'to/app/run': 'run\n'.repeat(50) });
  });

  test('damage is noticed', async () => {
    const bytes = fixture('plain');
    bytes.write('fun', bytes.indexOf('app/startrun') + 'app/start'.length);
    const minion = new FileMinion({ 'salt/a.zip': bytes });
    expect(await minion.refusal('archive.extracted', 'to', { source: 'salt://a.zip' })).toContain('checksum');
  });

  test.each(['above', 'through-link'])('the members of %s.zip stay inside', async (name) => {
    const minion = new FileMinion({ 'salt/a.zip': fixture(name) });
    await minion.refusal('archive.extracted', 'to', { source: 'salt://a.zip', ...LOOSE });
    expect(existsSync(minion.path('escaped'))).toBe(false);
  });
});
