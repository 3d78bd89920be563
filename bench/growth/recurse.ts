import { equal, match } from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { MINION, type Part, startPair, timed } from './measure.ts';

const FILES_PER_FOLDER = 25;

export const manyFiles: Part = {
  size: 500,
  unit: 'files',
  async measure(fleet, size) {
    const names = Array.from({ length: size }, (_, n) => `folder${Math.floor(n / FILES_PER_FOLDER)}/${n}.conf`);
    const textOf = (name: string): string => `name = ${name}\n`.repeat(40);
    for (const name of names) fleet.write(`salt/tree/${name}`, textOf(name));
    await startPair(fleet);
    const args = [MINION, 'state.single', 'file.recurse', fleet.path('copy'), 'source=salt://tree', 'clean=True'];
    const first = await timed(fleet, '`file.recurse`, all new', 'salt', args);
    for (const name of names) equal(readFileSync(fleet.path('copy', name), 'utf8'), textOf(name));
    const second = await timed(fleet, '`file.recurse`, nothing to change', 'salt', args);
    match(second.stdout, /^Succeeded: +1\nFailed: +0$/m);
    return [first.figure, second.figure];
  },
};
