import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { builtinTables } from '@muster/modules';
import { GLOBAL_ARGUMENTS } from '@muster/states';
import { isTruthy, readArgument, toValue } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { RELEASES, saltCommand } from './support.ts';

const tables = { states: builtinTables().states(), modules: builtinTables().functions };
const moduleOf = (name) => name.replace(/\..*/, '');
const watcherOf = (name) => `${moduleOf(name)}.mod_watch`;
const wanted = JSON.stringify({
  states: [...tables.states.keys()].flatMap((name) => [name, watcherOf(name)]),
  modules: [...tables.modules.keys()],
});
const releases = RELEASES.map((release) =>
  JSON.parse(
    execFileSync(saltCommand(release, 'python'), ['-B', '-W', 'ignore', join(import.meta.dirname, 'signatures.py')], {
      input: wanted,
      encoding: 'utf8',
      maxBuffer: 2 ** 26,
      stdio: 'pipe',
    }),
  ),
);
const signaturesOf = (kind, name) => releases.flatMap((release) => release[kind][name]);

/** What the engine of either program takes from a state, or adds to it. */
const ENGINE_KEYS = new Set([...GLOBAL_ARGUMENTS, 'fun', 'sfun', 'state', 'test']);

/** Salt's functions hand each other these: Python objects, file descriptors and flags of their own. */
const INTERNAL = new Set(
  `salt opts grains stdout stderr with_communicate pillar_override log_callback streaming_callback header_callback
   use_context versions_as_list kws func`.split(/\s+/),
);

/** These read whatever keywords they are given, or hand them on, and tests of their own show it. */
const TAKES_ALL =
  /^(saltutil\.sync_\w+|event\.(send|wait)|cp\.get_template|state\.request|(salt|saltutil)\.runner|(ip|nf)tables\.(append|insert|delete|build_rule)|module\.\w+|schedule\.(present|add|modify)|mine\.send)$/;

/** Any further keyword of these two goes into the repository's file. Salt names some, and only for zypper. */
const isRepositorySetting = (owner, name) =>
  /^(pkgrepo\.managed|pkg\.mod_repo)$/.test(owner) &&
  /^(name|url|baseurl|mirrorlist|cache|gpgcheck|priority)$/.test(name);

/** Salt takes an empty one for its default, which would remove every file. */
const REFUSED_IF_EMPTY = ['file.tidied: matches'];

function takesEmptyForAbsent(name, schema) {
  try {
    return schema.traits.fallback?.value === readArgument(name, schema, null);
  } catch {
    return false;
  }
}

function problemWith(name, schema, usuals, readers) {
  const { gap, fallback, empty } = schema.traits;
  if (gap === 'unused') return readers.length > 0 && `is marked unused, but ${readers[0]} reads it`;
  // Both programs take an empty saltenv for the usual one.
  if (gap === 'moot' || usuals.length === 0 || name === 'saltenv') return false;
  const salts = `Salt's default is ${JSON.stringify(usuals[0])}`;
  if (!fallback) return !usuals.includes(null) && `is required, but ${salts}`;
  const isOn = usuals.map((usual) => isTruthy(toValue(usual)));
  if (typeof fallback.value === 'boolean' && !usuals.includes(null) && !isOn.includes(fallback.value))
    return `defaults to ${fallback.value}, but ${salts}`;
  if (usuals.includes(null))
    return empty?.value !== null && !takesEmptyForAbsent(name, schema) && `needs defaultIfEmpty, since ${salts}`;
  return !isOn.includes(false) && !empty && takesEmptyForAbsent(name, schema) && `needs a default or ifEmpty: ${salts}`;
}

function problemsOf(kind, ours) {
  const own = signaturesOf(kind, ours.name);
  // What mod_watch hands on goes to the module's other functions, which are compared by themselves.
  const watching = (ours.react ? signaturesOf(kind, watcherOf(ours.name)) : []).map((signature) => ({
    arguments: Object.fromEntries(
      Object.entries(signature.arguments).filter(([, { reader }]) => reader?.endsWith('.mod_watch')),
    ),
  }));
  const signatures = [...own, ...watching];
  const declared = { ...ours.params, ...ours.options };
  // A function that takes no other keywords refuses them by itself.
  const dropsKeywords = kind === 'states' || (ours.keywords && !ours.readOnly);
  // But `module.run` gives a function only the arguments that it names.
  const isNamed = (name) => own.some(({ positional }) => positional.includes(name));
  const drops = (name) =>
    !TAKES_ALL.test(ours.name) && !isRepositorySetting(ours.name, name) && (dropsKeywords || isNamed(name));
  const names = new Set(signatures.flatMap((signature) => Object.keys(signature.arguments)));
  const problems = [...names].map((name) => {
    const readers = signatures.flatMap((signature) => signature.arguments[name]?.reader ?? []);
    const usuals = own.map((signature) => signature.arguments[name]?.default).filter((usual) => usual !== undefined);
    const isDropped =
      drops(name) && readers.length > 0 && !INTERNAL.has(name) && !(kind === 'states' && ENGINE_KEYS.has(name));
    const problem = Object.hasOwn(declared, name)
      ? problemWith(name, declared[name], usuals, readers)
      : isDropped && `is dropped, but ${readers[0]} reads it`;
    return problem && `${name} ${problem}`;
  });
  const order = Object.keys(ours.params ?? {});
  const isInOrder = ({ positional }) => positional.every((name, index) => (order[index] ?? name) === name);
  if (kind === 'modules' && own.length > 0 && !own.some(isInOrder))
    problems.push(`takes (${order}), but Salt takes (${own[0].positional})`);
  return problems
    .filter(Boolean)
    .map((problem) => `${ours.name}: ${problem}`)
    .filter((problem) => !REFUSED_IF_EMPTY.some((each) => problem.startsWith(`${each} needs defaultIfEmpty`)));
}

test('the comparison sees parameters, and keywords that are read or handed on', () => {
  const [installed] = signaturesOf('states', 'pkg.installed');
  expect(installed.arguments.normalize).toEqual({ reader: 'salt.states.pkg.installed', default: true });
  expect(installed.arguments.install_recommends.reader).toBe('salt.modules.aptpkg.install');
  expect(Object.keys(signaturesOf('states', 'file.recurse')[0].arguments)).toContain('mode');
});

describe.for(Object.keys(tables))('%s', (kind) => {
  const rows = [...tables[kind].values()];

  test('that Salt does not have are known', () => {
    const alone = rows.map(({ name }) => name).filter((name) => signaturesOf(kind, name).length === 0);
    expect(alone.sort()).toEqual(
      {
        states: [],
        modules: ['dnsutil.TXT', 'minion.move', 'network.proxy_for', 'saltutil.follow_job', 'saltutil.sync_runners'],
      }[kind],
    );
  });

  test.for([...new Set(rows.map(({ name }) => moduleOf(name)))])(
    '[%s] heed or refuse all that Salt reads',
    (module) => {
      expect(rows.filter(({ name }) => moduleOf(name) === module).flatMap((row) => problemsOf(kind, row))).toEqual([]);
    },
  );
});
