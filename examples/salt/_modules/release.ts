import { readdir } from 'node:fs/promises';
import { defineFunction, t } from 'muster/module';

export const newest = defineFunction({
  name: 'release.newest',
  summary: 'List the newest releases in a folder, by the numbers in their names.',
  example: '/srv/shop/releases count=3',
  params: { folder: t.text, count: t.int.default(1).about('How many to list.') },
  async run({ folder, count }) {
    const names = await readdir(folder);
    return names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).slice(0, count);
  },
});
