// Measures processor time and peak memory at one size and at ten times that size. Arguments choose among PARTS.
import { Fleet } from '../test/support/fleet.ts';
import { largeFile } from './growth/file.ts';
import { largeFleet, largeMine } from './growth/fleet.ts';
import type { Figure, Part } from './growth/measure.ts';
import { largePillar, manySecrets } from './growth/pillar.ts';
import { manyFiles } from './growth/recurse.ts';
import { largeReturn } from './growth/return.ts';
import { manyStates } from './growth/states.ts';
import { largeStore } from './growth/store.ts';

const PARTS: Record<string, Part> = {
  states: manyStates,
  store: largeStore,
  file: largeFile,
  recurse: manyFiles,
  return: largeReturn,
  pillar: largePillar,
  secrets: manySecrets,
  targets: largeFleet,
  mine: largeMine,
};

/** Each size has a fleet of its own, so that no process brings memory from an earlier one. */
async function figuresAt({ measure }: Part, size: number): Promise<Figure[]> {
  const fleet = new Fleet();
  try {
    return await measure(fleet, size);
  } finally {
    await fleet.close();
  }
}

function row(unit: string, sizes: readonly number[], small: Figure, large: Figure): string {
  const memory = [...small.peaks].map(([who, mib]) => `${who} ${mib.toFixed(0)} → ${large.peaks.get(who)?.toFixed(0)}`);
  const cells = [
    small.work,
    `${sizes.map((size) => size.toLocaleString('en')).join(' → ')} ${unit}`,
    `${small.seconds.toFixed(2)} → ${large.seconds.toFixed(2)}`,
    `${(large.seconds / small.seconds).toFixed(1)}×`,
    small.mainThreadSeconds > 0 ? `${small.mainThreadSeconds.toFixed(3)} → ${large.mainThreadSeconds.toFixed(3)}` : '',
    memory.join(', '),
  ];
  return `| ${cells.join(' | ')} |`;
}

const chosen = (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)).map((name) => {
  const part = PARTS[name];
  if (!part) throw new Error(`There is no part ${name}. There are: ${Object.keys(PARTS).join(', ')}`);
  return part;
});
console.log(
  "| Work | Size | CPU, s | Growth | Master's main thread, s | Peak resident memory, MiB |\n| --- | --- | --- | --- | --- | --- |",
);
for (const part of chosen) {
  const sizes = [part.size, part.size * 10] as const;
  const small = await figuresAt(part, sizes[0]);
  const large = await figuresAt(part, sizes[1]);
  for (const [index, figure] of small.entries()) console.log(row(part.unit, sizes, figure, large[index] as Figure));
}
