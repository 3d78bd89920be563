import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import {
  anyPath,
  decodeText,
  type Entry,
  existingOwner,
  expandGlob,
  groupName,
  hashFile,
  isFolder,
  linesOf,
  lookAt,
  lookThrough,
  nativePath,
  runTool,
  splitWords,
  userName,
  walk,
} from '@muster/host';
import { count, defineFunction, type ExecutionFunction, type FunctionContext, neverEmpty } from '@muster/runtime';
import { compare, globMatcher, type InferFields, pythonRegex, t, type Value } from '@muster/values';
import { typeOf } from './inspect.ts';

type Test = (entry: Entry) => boolean;

const DAY_SECONDS = 86_400;
const SECONDS: Readonly<Record<string, number>> = { w: 7 * DAY_SECONDS, d: DAY_SECONDS, h: 3600, m: 60, s: 1 };

function sizeTest(text: string): Test | undefined {
  const [, sign, digits, unit = ''] = /^([+-]?)(\d+(?:\.\d+)?)([bkmgt]?)$/i.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const scale = 1024 ** 'bkmgt'.indexOf(unit.toLowerCase());
  const bytes = Math.floor(Number(digits) * scale);
  if (sign === '+') return ({ stats }) => stats.size >= bytes;
  return sign === '-'
    ? ({ stats }) => stats.size <= bytes
    : ({ stats }) => stats.size >= bytes && stats.size < bytes + scale;
}

function ageTest(text: string): Test | undefined {
  if (!/^[+-]?(\d+(\.\d+)?[wdhms]?\s*)+$/i.test(text)) return undefined;
  const parts = [...text.toLowerCase().matchAll(/([\d.]+)([wdhms]?)/g)];
  const age = parts.reduce(
    (total, [, number, unit = '']) => total + Number(number) * (SECONDS[unit] ?? DAY_SECONDS),
    0,
  );
  const limit = Date.now() - age * 1000;
  return text.startsWith('-') ? ({ stats }) => stats.mtimeMs >= limit : ({ stats }) => stats.mtimeMs <= limit;
}

const words = t.text.refined('words separated by commas', (text) => text.split(/[\s,]+/).filter(Boolean));
const FIELDS = ['path', 'name', 'size', 'type', 'mode', 'mtime', 'user', 'group', 'md5'];

const options = {
  name: t.text.optional().about('A glob for the name.'),
  iname: t.text.optional(),
  regex: t.text.optional().about('A regular expression that the start of the name must match.'),
  iregex: t.text.optional(),
  type: t.text.optional().about('Any of the letters b, c, d, f, l, p and s.'),
  owner: words.optional(),
  group: words.optional(),
  size: t.text
    .refined('a size such as +10m', sizeTest)
    .optional()
    .about('At least (+), at most (-) or about this size.'),
  mtime: t.text.refined('an age such as -1d12h', ageTest).optional().about('At least this old, or with - at most.'),
  grep: t.text.optional().about('A regular expression that a line of the file must match.'),
  mindepth: count.default(0),
  maxdepth: count.optional(),
  print: words
    .refined(`some of ${FIELDS.join(', ')}`, (fields) =>
      fields.every((field) => FIELDS.includes(field)) ? fields : undefined,
    )
    .optional()
    .about('What to return of each match.'),
  delete: t.text.optional().about('Removes the matches of these types, or with a, of all types.'),
  exec: t.text.optional().about('A command to run for each match, in which {} stands for its path.'),
};

async function testsFor(given: InferFields<typeof options>, context: FunctionContext): Promise<Test[]> {
  const { name, iname, regex, iregex, type, owner, group, size, mtime, grep } = given;
  const byName =
    (matches: (name: string) => boolean): Test =>
    ({ path }) =>
      matches(basename(path));
  const byRegex = (pattern: string, ignoreCase: boolean): Test => {
    const compiled = pythonRegex(pattern, { ignoreCase });
    return byName((each) => compiled.exec(each)?.index === 0);
  };
  const tests = [size, mtime].filter((test) => test !== undefined);
  if (name !== undefined) tests.push(byName(globMatcher(name)));
  if (iname !== undefined) {
    const matches = globMatcher(iname.toLowerCase());
    tests.push(byName((each) => matches(each.toLowerCase())));
  }
  if (regex !== undefined) tests.push(byRegex(regex, false));
  if (iregex !== undefined) tests.push(byRegex(iregex, true));
  if (type !== undefined) tests.push(({ stats }) => type.includes(typeOf(stats)[1]));
  if (owner) {
    const users = await Promise.all(owner.map((user) => existingOwner(context, { user })));
    tests.push(({ stats }) => users.some(({ uid }) => uid === stats.uid));
  }
  if (group) {
    const groups = await Promise.all(group.map((each) => existingOwner(context, { group: each })));
    tests.push(({ stats }) => groups.some(({ gid }) => gid === stats.gid));
  }
  if (grep !== undefined) {
    const pattern = pythonRegex(grep);
    tests.push(
      ({ path, stats }) =>
        stats.isFile() && linesOf(decodeText(readFileSync(nativePath(path)))).some((line) => pattern.test(line)),
    );
  }
  return tests;
}

async function fieldOf(field: string, { path, stats }: Entry, context: FunctionContext): Promise<Value> {
  if (field === 'user') return userName(context, stats.uid);
  if (field === 'group') return groupName(context, stats.gid);
  if (field === 'md5') return stats.isFile() ? hashFile(nativePath(path), 'md5') : '';
  const plain: Record<string, Value> = {
    path,
    name: basename(path),
    size: stats.size,
    type: typeOf(stats)[1],
    mode: stats.mode & 0o7777,
    mtime: Math.floor(stats.mtimeMs / 1000),
  };
  return plain[field] ?? null;
}

function* candidates(pattern: string, maxDepth: number | undefined): Generator<Entry> {
  for (const path of expandGlob(pattern)) {
    const stats = lookThrough(path) ?? lookAt(path);
    if (stats) yield { path, stats, depth: 0 };
    if (!isFolder(path)) continue;
    // As in Salt, a link counts as what it leads to, but is not entered.
    for (const entry of walk(path, maxDepth)) {
      yield entry.stats.isSymbolicLink() ? { ...entry, stats: lookThrough(entry.path) ?? entry.stats } : entry;
    }
  }
}

export function findFunction(): ExecutionFunction {
  return defineFunction({
    name: 'file.find',
    summary: 'Return, remove or run a command on the paths under a directory that pass some tests.',
    example: "/var/log type=f name='*.gz' mtime=30d print=path,size",
    params: { path: anyPath },
    rest: t.oneOf(['delete', 'print']),
    // A test that is left out passes every path, which matters with delete.
    options: Object.fromEntries(
      Object.entries(options).map(([name, schema]) => [name, neverEmpty<unknown>(schema, [''])]),
    ) as typeof options,
    async run(args, context) {
      const { print = ['path'], exec } = args;
      const doomed = args.delete ?? (args.rest.includes('delete') ? 'f' : undefined);
      const tests = await testsFor(args, context);
      const matches: Entry[] = [];
      for (const entry of candidates(args.path, args.maxdepth)) {
        if (entry.depth >= args.mindepth && tests.every((test) => test(entry))) matches.push(entry);
      }
      const results: Value[] = [];
      for (const entry of matches) {
        const { path } = entry;
        if (doomed !== undefined) {
          if ((doomed.includes('a') || doomed.includes(typeOf(entry.stats)[1])) && context.host.removePath(path))
            results.push(path);
        } else if (exec !== undefined) {
          const argv = splitWords(exec).map((word) => word.replaceAll('{}', () => path));
          results.push(`${argv.join(' ')}:\n${await runTool(context, argv)}\n`);
        } else {
          const fields = await Promise.all(print.map((field) => fieldOf(field, entry, context)));
          results.push(fields.length === 1 ? (fields[0] ?? null) : fields);
        }
      }
      return results.sort(compare);
    },
  });
}
