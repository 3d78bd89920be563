import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

function entries(minion: FileMinion, name: string): string[] {
  const listing = execFileSync('getfacl', ['-cp', minion.path(`out/${name}`)], { encoding: 'utf8' });
  return listing.match(/^(default:)?(user|group):\w.*/gm) ?? [];
}

const daemon = { acl_type: 'user', acl_name: 'daemon' };

test('acl.present adds and changes an entry, and acl.absent removes only that', async () => {
  const minion = new FileMinion({ 'out/a report': '' });
  await minion.converge('acl.list_present', 'a report', { acl_type: 'user', acl_names: ['daemon', 'bin'], perms: 'r' });
  expect((await minion.converge('acl.present', 'a report', { ...daemon, perms: 6 })).changes).toEqual({
    old: { ...daemon, perms: 'r--' },
    new: { ...daemon, perms: 'rw' },
  });
  expect(entries(minion, 'a report')).toEqual(['user:daemon:rw-', 'user:bin:r--']);
  await minion.converge('acl.absent', 'a report', daemon);
  expect(entries(minion, 'a report')).toEqual(['user:bin:r--']);
});

test('recurse gives X to folders alone, and default entries only to folders', async () => {
  const minion = new FileMinion({ 'out/tree/sub/file': '' });
  for (const acl_type of ['user', 'd:user'])
    await minion.converge('acl.present', 'tree', { ...daemon, acl_type, perms: 'rX', recurse: true });
  expect(entries(minion, 'tree/sub')).toEqual(['user:daemon:r-x', 'default:user:daemon:r-x']);
  expect(entries(minion, 'tree/sub/file')).toEqual(['user:daemon:r--']);
});

test('an entry that the mask cuts down is set again', async () => {
  const minion = new FileMinion({ 'out/file': '' });
  execFileSync('setfacl', ['-m', 'u:daemon:rw,m::r', minion.path('out/file')]);
  await minion.converge('acl.present', 'file', { ...daemon, perms: 'rw' });
  expect(entries(minion, 'file')).toEqual(['user:daemon:rw-']);
});

test.each([
  [{ acl_name: 'daemon:rwx,user:bin' }, 'acl_name'],
  [{ acl_name: 'nobody-at-all' }, 'There is no user'],
  [{ perms: 'rz' }, 'perms'],
  [{ acl_type: 'default:user' }, 'not a folder'],
])('acl.present refuses %o', async (args, reason) => {
  const minion = new FileMinion({ 'out/file': '' });
  expect(await minion.refusal('acl.present', 'file', { ...daemon, perms: 'r', ...args })).toContain(reason);
  expect(entries(minion, 'file')).toEqual([]);
});
