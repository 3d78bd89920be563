import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const PACKAGES = fileURLToPath(new URL('../packages', import.meta.url));
/** A package may import only those after it. */
const LAYERS = [
  'cli',
  'api',
  'master',
  'salt-link',
  'minion',
  'client',
  'modules',
  'states',
  'templates',
  'protocol',
  'config',
  'targeting',
  'values',
];

test('every package has a layer', () => {
  expect(readdirSync(PACKAGES).sort()).toEqual([...LAYERS].sort());
});

test.each(LAYERS)('%s imports only lower packages, through their entry files', (name) => {
  const source = join(PACKAGES, name, 'src');
  const lower = LAYERS.slice(LAYERS.indexOf(name) + 1).map((each) => `@muster/${each}`);
  const wrong = [];
  for (const file of readdirSync(source, { recursive: true }).filter((each) => each.endsWith('.ts'))) {
    const path = join(source, file);
    for (const [, target] of readFileSync(path, 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)) {
      const leavesPackage =
        target.startsWith('.') && target.endsWith('.ts') && !resolve(dirname(path), target).startsWith(source);
      if (leavesPackage || (target.startsWith('@muster/') && !lower.includes(target))) wrong.push(`${file}: ${target}`);
    }
  }
  expect(wrong).toEqual([]);
});

test("no package uses Node's recursive mkdir, which can loop for ever; createFolders does not", () => {
  const sources = LAYERS.flatMap((name) =>
    readdirSync(join(PACKAGES, name, 'src'), { recursive: true }).map((file) => join(name, 'src', file)),
  ).filter((file) => file.endsWith('.ts'));
  const isUser = (file) => /mkdir(Sync)?\([^;]*recursive: true/.test(readFileSync(join(PACKAGES, file), 'utf8'));
  expect(sources.filter(isUser)).toEqual([]);
});
