// Writes what comes from schemas: parts of the manual, and the table of secret arguments.
// With --check it only says whether they are current.

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import {
  API_SERVER_OPTIONS,
  HARMLESS,
  HARMLESS_API_KEYS,
  MASTER_OPTIONS,
  MINION_OPTIONS,
  namesIn,
  REFUSED_API_KEYS,
  REFUSED_JOB_KEYS,
  refusedKeys,
} from '../packages/config/src/index.ts';
import { builtinTables } from '../packages/modules/src/index.ts';
import { type Documented, hasSecretReturn } from '../packages/runtime/src/index.ts';
import {
  ERROR_CODES,
  type Fields,
  type Gap,
  isDict,
  isList,
  type Plain,
  type Schema,
  str,
  toValue,
} from '../packages/values/src/index.ts';
import { secretMarksSource } from './secret-marks.ts';

function cell(text: string): string {
  return text.replaceAll('|', '\\|').replaceAll('\n', ' ');
}

function defaultOf({ traits }: Schema<unknown>): string {
  const given = traits.fallback?.value as Plain | undefined;
  const value = given === undefined ? undefined : toValue(given);
  const isEmpty =
    value === undefined || value === '' || (isDict(value) && value.size === 0) || (isList(value) && value.length === 0);
  return isEmpty ? '' : `\`${cell(str(value))}\``;
}

function optionTable(own: Fields, other: Fields, shared: boolean): string {
  const rows = Object.entries(own)
    .filter(([name]) => name in other === shared)
    .map(([name, schema]) => {
      const differs = shared && defaultOf(schema) !== defaultOf(other[name] ?? schema);
      const fallback = differs ? defaultOf(schema).replace('master', 'ROLE') : defaultOf(schema);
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

function parameterOf([name, schema]: [string, Schema<unknown>]): string {
  const { expects, fallback, description, secrecy } = schema.traits;
  const facts = [
    expects,
    fallback ? defaultOf(schema) && `default ${defaultOf(schema)}` : 'required',
    secrecy && 'masked',
  ].filter(Boolean);
  return `- \`${name}\` (${facts.join('; ')})${description ? `: ${description}` : ''}`;
}

function entryOf(
  { name, summary, params = {}, options = {}, rest, keywords }: Documented,
  hasMaskedReturn: boolean,
): string {
  const all = [
    ...Object.entries(params),
    ...(rest ? [['*args', rest.optional()] as [string, Schema<unknown>]] : []),
    ...Object.entries(options),
  ];
  const withGap = (label: string, ...gaps: Gap[]): string[] => {
    const names = all.filter(([, { traits }]) => traits.gap && gaps.includes(traits.gap)).map(([each]) => each);
    return names.length > 0 ? [`- ${label}: \`${names.join('`, `')}\``] : [];
  };
  const lines = [
    ...all.filter(([, { traits }]) => !traits.gap).map(parameterOf),
    ...withGap('Without effect', 'unused', 'moot'),
    ...withGap('Not supported, and refused', 'unsupported'),
    ...(keywords ? ['- Takes other keywords too.'] : []),
    ...(hasMaskedReturn ? ['- Its return is masked for others than the caller.'] : []),
  ];
  return [`### ${name}`, summary, lines.join('\n')].filter(Boolean).join('\n\n');
}

function referencePage(title: string, command: string, table: ReadonlyMap<string, Documented>): string {
  const rows = [...table.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const modules = [...new Set(rows.map(({ name }) => name.replace(/\..*/, '')))];
  const sections = modules.flatMap((module) => [
    `## ${module}`,
    ...rows
      .filter(({ name }) => name.startsWith(`${module}.`))
      .map((row) => entryOf(row, command === 'sys.doc' && hasSecretReturn({ fun: row.name, arg: [] }))),
  ]);
  const origin = `\`npm run docs\` writes this page from the schemas, which \`${command}\` prints too.`;
  return `${[`# ${title}`, origin, modules.map((module) => `[${module}](#${module})`).join(' '), ...sections].join('\n\n')}\n`;
}

function saltOptionsPage(page: string): string {
  const shown = (keys: string): string => `\`${namesIn(keys).join('`, `')}\``;
  const table = (head: string[], rows: string[][]): string =>
    [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
  const refused = refusedKeys().map(({ keys, scope = 'both', purpose, accepted }) => [
    shown(keys),
    scope,
    purpose,
    accepted ? `\`${accepted.shown}\`` : '',
  ]);
  const within = Object.entries({ 'the API': REFUSED_API_KEYS, 'a scheduled job': REFUSED_JOB_KEYS }).flatMap(
    ([where, keys]) => Object.entries(keys).map(([key, purpose]) => [shown(key), where, purpose]),
  );
  const harmless = [...HARMLESS, { reason: "tunes the web server of Salt's API", keys: HARMLESS_API_KEYS }];
  const list = harmless.map(({ reason, keys }) => `- Each of these ${reason}: ${shown(keys)}.`).join('\n');
  const withRefused = withTable(page, 'Refused', table(['Options', 'Where', 'It would', 'Accepted value'], refused));
  return withTable(withRefused, 'Refused within an option', table(['Key', 'Of', 'It would'], within)).replace(
    /(?<=## Harmless\n\n).*/s,
    () => `${list}\n`,
  );
}

function errorsPage(page: string): string {
  const sections = Object.entries(ERROR_CODES).map(([area, codes]) => {
    const rows = Object.entries(codes).map(([code, meaning]) => `| \`${code}\` | ${cell(meaning)} |`);
    return [`## ${area}`, '', '| Code | Meaning |', '| --- | --- |', ...rows].join('\n');
  });
  return `${page.replace(/^## .*/ms, '')}${sections.join('\n\n')}\n`;
}

/** As the linter wants it. */
function formatted(name: string, page: string): string {
  const biome = fileURLToPath(new URL('../node_modules/.bin/biome', import.meta.url));
  return execFileSync(biome, ['format', `--stdin-file-path=${name}`], { input: page, encoding: 'utf8' });
}

const PAGES: Record<string, (page: string) => string> = {
  'packages/runtime/src/masking/builtin-marks.ts': secretMarksSource,
  'docs/reference/functions.md': () => referencePage('Execution functions', 'sys.doc', builtinTables().functions),
  'docs/reference/states.md': () => referencePage('State functions', 'sys.state_doc', builtinTables().states()),
  'docs/reference/errors.md': errorsPage,
  'docs/reference/salt-options.md': saltOptionsPage,
  'docs/reference/api.md': (page) => withTable(page, 'Settings', optionTable(API_SERVER_OPTIONS, {}, false)),
  'docs/reference/configuration.md'(page) {
    const shared = withTable(page, 'Options of both', optionTable(MASTER_OPTIONS, MINION_OPTIONS, true));
    const master = withTable(shared, 'Master options', optionTable(MASTER_OPTIONS, MINION_OPTIONS, false));
    return withTable(master, 'Minion options', optionTable(MINION_OPTIONS, MASTER_OPTIONS, false));
  },
};

for (const [name, generate] of Object.entries(PAGES)) {
  const path = new URL(`../${name}`, import.meta.url);
  const current = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const wanted = formatted(name, generate(current));
  if (wanted === current) continue;
  if (!process.argv.includes('--check')) writeFileSync(path, wanted);
  else {
    console.error(`${name} is out of date: run npm run docs`);
    process.exitCode = 1;
  }
}
