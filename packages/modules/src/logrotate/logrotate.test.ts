import { expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

const BLOCK =
  '/a.log\n/b.log {\n\t# why\n\tpostrotate\n\t\tif x; then { y; }\n\t\trotate 1\n\tendscript\n\trotate=2\n}\n';

test.each([
  ['one line of a shared block', BLOCK, ['/b.log', 'rotate', 0], BLOCK.replace('rotate=2', 'rotate 0')],
  ['a flag after a script', BLOCK, ['/a.log', 'compress', true], BLOCK.replace(/\}\n$/, '\tcompress\n}\n')],
  ['a script', BLOCK, ['/a.log', 'postrotate', false], '/a.log\n/b.log {\n\t# why\n\trotate=2\n}\n'],
  ['not a longer name', 'rotate 1\r\ncompresscmd xz', ['compress', true], 'compress\r\nrotate 1\r\ncompresscmd xz\r\n'],
  ['after what would undo it', 'weekly\nsu root adm\n', ['daily', true], 'weekly\ndaily\nsu root adm\n'],
  ['away what undoes it', 'weekly\nrotate 1\ndaily\nsize 1M\n', ['weekly', true], 'weekly\nrotate 1\nsize 1M\n'],
  ['away its opposite in a block', '/a {\n mail x\n nomail\n}\n', ['/a', 'mail', 'x'], '/a {\n mail x\n}\n'],
  ['a block for two logs', '', ['/my logs/a /b', 'rotate', 1], '"/my logs/a" /b {\n    rotate 1\n}\n'],
  ['every repeat', 'compress\n# note\ncompress\n', ['compress', false], '# note\n'],
  ['an empty block', '/*.log {}\n', ['/*.log', 'size', '1M'], '/*.log {\n    size 1M\n}\n'],
  ['an empty file', '', ['/my logs/a', 'rotate', 1], '"/my logs/a" {\n    rotate 1\n}\n'],
])('logrotate.set edits %s', async (_, before, [key, value, setting], after) => {
  const minion = new FileMinion({ 'out/conf': before });
  await minion.converge('logrotate.set', 'x', { key, value, setting, conf_file: minion.path('out/conf') });
  expect(minion.read('out/conf')).toBe(after);
});

test('logrotate.set edits the included file, and refuses what it cannot read', async () => {
  const minion = new FileMinion({ 'out/d/app': BLOCK, 'out/d/app.dpkg-old': '}', 'out/broken': '/a {\n' });
  minion.write('out/conf', `rotate 4\ninclude ${minion.path('out/d')}\n`);
  const args = { key: '/a.log', value: 'rotate', setting: 3, conf_file: minion.path('out/conf') };
  expect(await minion.converge('logrotate.set', 'x', args)).toMatchObject({
    changes: { old: 2, new: 3 },
    warnings: ['The block is also that of /b.log'],
  });
  expect(await minion.returnOf('logrotate.show_conf', args.conf_file)).toMatchObject({
    rotate: 4,
    'include files': { app: ['/a.log', '/b.log'] },
    '/b.log': { rotate: 3, postrotate: ['if x; then { y; }', 'rotate 1'] },
  });
  expect(await minion.refusal('logrotate.set', 'x', { ...args, setting: '1\n}' })).toContain('one line');
  expect(await minion.refusal('logrotate.set', 'x', { ...args, key: '/a.log /c.log' })).toContain('lacks /c.log');
  expect(await minion.refusal('logrotate.set', 'x', { ...args, conf_file: minion.path('out/broken') })).toContain(
    'line 1: this block is not closed',
  );
});
