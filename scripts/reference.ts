// Writes the parts of the manual that come from schemas. With --check it only says whether they are current.
import { readFileSync, writeFileSync } from 'node:fs';
import { MASTER_OPTIONS, MINION_OPTIONS } from '../packages/config/src/index.ts';
import { type Fields, isDict, isList, type Schema, str, type Value } from '../packages/values/src/index.ts';

function cell(text: string): string {
  return text.replaceAll('|', '\\|').replaceAll('\n', ' ');
}

function defaultOf({ traits }: Schema<unknown>): string {
  const value = traits.fallback?.value as Value | undefined;
  const isEmpty = value === undefined || (isDict(value) && value.size === 0) || (isList(value) && value.length === 0);
  return isEmpty ? '' : `\`${cell(str(value))}\``;
}

function optionTable(own: Fields, other: Fields, shared: boolean): string {
  const rows = Object.entries(own)
    .filter(([name]) => name in other === shared)
    .map(([name, schema]) => {
      const fallback = shared ? defaultOf(schema).replace('master', 'ROLE') : defaultOf(schema);
      return `| \`${name}\` | ${fallback} | ${cell(schema.traits.description ?? '')} |`;
    });
  return ['| Option | Default | Meaning |', '| --- | --- | --- |', ...rows].join('\n');
}

/** Replaces the first table after a heading. */
function withTable(page: string, heading: string, table: string): string {
  const start = page.indexOf(`## ${heading}\n`);
  if (start === -1) throw new Error(`There is no heading ${heading}`);
  return page.slice(0, start) + page.slice(start).replace(/^\|.*(\n\|.*)*/m, () => table);
}

const PAGES: Record<string, (page: string) => string> = {
  'configuration.md'(page) {
    const shared = withTable(page, 'Options of both', optionTable(MASTER_OPTIONS, MINION_OPTIONS, true));
    const master = withTable(shared, 'Master options', optionTable(MASTER_OPTIONS, MINION_OPTIONS, false));
    return withTable(master, 'Minion options', optionTable(MINION_OPTIONS, MASTER_OPTIONS, false));
  },
};

for (const [name, generate] of Object.entries(PAGES)) {
  const path = new URL(`../docs/${name}`, import.meta.url);
  const current = readFileSync(path, 'utf8');
  const wanted = generate(current);
  if (wanted === current) continue;
  if (!process.argv.includes('--check')) writeFileSync(path, wanted);
  else {
    console.error(`docs/${name} is out of date: run npm run docs`);
    process.exitCode = 1;
  }
}
