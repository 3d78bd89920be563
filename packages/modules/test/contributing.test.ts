import { readFileSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { tablesOf } from '@muster/runtime';
import { expect, test } from 'vitest';
import * as domains from '../src/registry.ts';
import { FileMinion } from './file-support.ts';

test('the example in CONTRIBUTING.md is one folder and one line of the registry', async () => {
  const page = readFileSync(new URL('../../../CONTRIBUTING.md', import.meta.url), 'utf8');
  const [entry, line] = [...page.matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);
  const minion = new FileMinion({ 'src/marker/index.ts': entry, 'src/registry.ts': line });
  symlinkSync(fileURLToPath(new URL('../node_modules', import.meta.url)), minion.path('node_modules'));
  const added = await import(minion.path('src/registry.ts'));
  Object.assign(minion, { tables: tablesOf(Object.values({ ...domains, ...added })) });

  const path = minion.path('out/done');
  expect(await minion.returnOf('marker.exists', path)).toBe(false);
  expect(await minion.converge('marker.present', 'done', { note: 'hello' })).toMatchObject({ changes: { made: path } });
  expect(minion.read('out/done')).toBe('hello');
  expect(await minion.returnOf('marker.exists', path)).toBe(true);
});
