// What dpkg and rpm know about installed packages, and apt about those of its repositories.
import { complaintOf, ExecutionError, operand, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { compareRpm } from './versions.ts';

export type Details = Record<string, string | number>;

// Descriptions are free text, so only control characters can part the fields and the packages.
const [FIELD_END, PACKAGE_END] = ['\x1f', '\x1e'];

/** By Salt's name for each field. */
const DPKG_FIELDS = {
  name: 'Package',
  status: 'db:Status-Status',
  version: 'Version',
  architecture: 'Architecture',
  packager: 'Maintainer',
  source: 'source:Package',
  group: 'Section',
  vendor: 'Origin',
  url: 'Homepage',
  install_date: 'db-fsys:Last-Modified',
  description: 'Description',
};

const orNothing = (tag: string): string => `%|${tag}?{%{${tag}}}|`;
const RPM_FIELDS = {
  name: '%{NAME}',
  edition: '%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}',
  epoch: orNothing('EPOCH'),
  version: '%{VERSION}',
  release: '%{RELEASE}',
  arch: '%{ARCH}',
  relocations: '%|PREFIXES?{[%{PREFIXES} ]}:{(not relocatable)}|',
  vendor: '%{VENDOR}',
  build_date: '%{BUILDTIME}',
  build_date_time_t: '%{BUILDTIME}',
  install_date: '%{INSTALLTIME}',
  install_date_time_t: '%{INSTALLTIME}',
  build_host: '%{BUILDHOST}',
  group: '%{GROUP}',
  source: '%{SOURCERPM}',
  size: '%{LONGSIZE}',
  license: orNothing('LICENSE'),
  signature: ['SIGPGP', 'SIGGPG', 'RSAHEADER', 'DSAHEADER'].reduce(
    (otherwise, tag) => `%|${tag}?{%{${tag}:pgpsig}}:{${otherwise}}|`,
    '(none)',
  ),
  packager: orNothing('PACKAGER'),
  url: orNothing('URL'),
  summary: '%{SUMMARY}',
  description: '%{DESCRIPTION}',
};

const formatOf = (fields: readonly string[]): string => fields.join(FIELD_END) + PACKAGE_END;

function typed(key: string, text: string): string | number {
  if (key.endsWith('_time_t')) return Number(text);
  return key.endsWith('_date') ? new Date(Number(text) * 1000).toISOString().replace('.000', '') : text;
}

/** Empty fields are left out. */
function recordsIn(output: string, keys: readonly string[]): Details[] {
  return output
    .split(PACKAGE_END)
    .slice(0, -1)
    .map((record) => {
      const texts = record.split(FIELD_END).map((text, place) => [keys[place] ?? '', text.trim()] as const);
      return Object.fromEntries(texts.filter(([, text]) => text).map(([key, text]) => [key, typed(key, text)]));
    });
}

function licenceOf({ host }: Observer, name: string): Details {
  const found = host.readSystemFile(`/usr/share/doc/${name}/copyright`).matchAll(/^License:(.*)/gm);
  const licences = [...new Set([...found].map(([, licence = '']) => licence.trim()))].filter(Boolean).sort();
  return licences.length > 0 ? { license: licences.join(', ') } : {};
}

/** With `failhard`, a name that dpkg has never heard of is an error. */
export async function dpkgDetails(runtime: Observer, names: readonly string[], failhard: boolean): Promise<Details[]> {
  const format = formatOf(Object.values(DPKG_FIELDS).map((field) => `\${${field}}`));
  const result = await tryQuery(runtime, ['dpkg-query', `--showformat=${format}`, '--show', '--', ...names]);
  if (result.retcode !== 0 && (failhard || result.retcode !== 1))
    throw new ExecutionError(`dpkg-query failed: ${complaintOf(result)}`);
  return recordsIn(result.stdout, Object.keys(DPKG_FIELDS))
    .filter(({ status }) => status === 'installed')
    .map(({ status: _, ...details }) => ({ ...details, ...licenceOf(runtime, String(details.name)) }));
}

/** The newest version of a package comes first. `attributes` picks some fields, apart from the name and the edition. */
export async function rpmDetails(
  runtime: Observer,
  names: readonly string[],
  attributes: readonly string[] | undefined,
): Promise<Details[]> {
  const wanted = attributes?.map((name) => (name === 'source_rpm' ? 'source' : name));
  const unknown = wanted?.find((name) => !Object.hasOwn(RPM_FIELDS, name));
  if (unknown !== undefined) throw new ExecutionError(`${unknown} is not one of ${Object.keys(RPM_FIELDS).join(', ')}`);
  const fields = Object.entries(RPM_FIELDS).filter(([key]) => !wanted || ['name', 'edition', ...wanted].includes(key));
  const format = formatOf(fields.map(([, query]) => query));
  const which = names.length > 0 ? names.map((name) => operand(name, 'package name')) : ['--all'];
  const result = await tryQuery(runtime, ['rpm', '--query', '--queryformat', format, ...which]);
  // rpm tells of a package that is not installed in its ordinary output, and of real trouble on stderr.
  if (result.retcode !== 0 && /^error/m.test(result.stderr))
    throw new ExecutionError(`rpm failed: ${complaintOf(result)}`);
  const keys = fields.map(([key]) => key);
  return recordsIn(result.stdout.replace(/package \S+ is not installed\n/g, ''), keys)
    .filter(({ name }) => name !== 'gpg-pubkey')
    .sort((a, b) => compareRpm(String(b.edition), String(a.edition)));
}

/** The first line of each field, for every version that apt knows of. */
export async function aptRecords(runtime: Observer, names: readonly string[]): Promise<Map<string, string>[]> {
  const command = ['apt-cache', '-o', 'APT::Cmd::Pattern-Only=true', 'show', '--', ...names];
  const result = await tryQuery(runtime, command);
  if (result.retcode !== 0 && !result.stderr.includes('No packages found'))
    throw new ExecutionError(`apt-cache failed: ${complaintOf(result)}`);
  return result.stdout
    .split('\n\n')
    .map((record) => [...record.matchAll(/^([^\s:]+):(.*)/gm)])
    .map((fields) => new Map(fields.map(([, key = '', value = '']) => [key, value.trim()])));
}
