import { describe, expect, test } from 'vitest';
import { ChunkIndex, includedName } from '../src/index.ts';
import { compile, plain, problemsIn } from './tree.ts';

const idsOf = async (files, options) => (await compile(files, options)).chunks.map(({ id }) => id).join(' ');

async function argumentsOf(files, id) {
  const chunk = (await compile(files)).chunks.find((each) => each.id === id);
  const { order: _, ...args } = plain(chunk.args);
  return args;
}

describe('includes', () => {
  test.each([
    ['web', 'app/conf.sls', 'web'],
    ['.users', 'app/conf.sls', 'app.users'],
    ['.users', 'app/init.sls', 'app.users'],
    ['.', 'app/conf.sls', 'app'],
    ['..db.schema', 'site/app/conf.sls', 'site.db.schema'],
    ['..db', 'app/conf.sls', 'db'],
    ['...db', 'app/conf.sls', undefined],
  ])('%s in %s means %s', (name, path, expected) => {
    expect(includedName(name, path)).toBe(expected);
  });

  const [a, b] = ['a: m.f', 'b: m.f'];
  test.each([
    [
      'come before the file, in their order',
      { 'main.sls': 'z: m.f\ninclude: [b, a]', 'a.sls': a, 'b.sls': b },
      'b a z',
    ],
    ['nest', { 'main.sls': 'include: [a]', 'a.sls': `include: [b]\n${a}`, 'b.sls': b }, 'b a'],
    ['are read once', { 'main.sls': 'include: [x.a, x/a, b]', 'x/a.sls': a, 'b.sls': `include: [x.a]\n${b}` }, 'a b'],
    ['may form a circle', { 'main.sls': 'include: [a]\nz: m.f', 'a.sls': `include: [main]\n${a}` }, 'a z'],
    ['may be relative', { 'main/init.sls': 'include: [.a]', 'main/a.sls': a }, 'a'],
    ['may be globs', { 'main.sls': 'include: [x.*]', 'x/a.sls': a, 'x/b.sls': b, 'y.sls': 'y: m.f' }, 'a b'],
    ['may name an environment', { 'main.sls': 'include: [dev: a]', 'a.sls': a, 'dev:a.sls': b }, 'b'],
    ['may be empty files', { 'main.sls': 'include: [a]\nz: m.f', 'a.sls': '' }, 'z'],
  ])('%s', async (_, files, expected) => {
    expect(await idsOf(files)).toBe(expected);
  });

  test.each([
    ['[id: a]', 'b z'],
    ['[sls: lib]', 'z'],
    ["['l*']", 'z'],
    ['[id: lib]', 'a b z'],
  ])('exclude: %s leaves %s', async (exclude, expected) => {
    expect(await idsOf({ 'main.sls': `include: [lib]\nexclude: ${exclude}\nz: m.f`, 'lib.sls': `${a}\n${b}` })).toBe(
      expected,
    );
  });
});

describe('extend', () => {
  const lib = 'a: {m.f: [name: /a, mode: 1, require: [b], list: [1]]}\nb: m.f\nc: m.f';
  const extended = (body) => ({ 'main.sls': `include: [lib]\nextend: ${body}`, 'lib.sls': lib });

  test.each([
    ['replaces an argument', '{a: {m: [mode: 2]}}', { mode: 2 }],
    ['replaces a list', '{a: {m: [list: [2]]}}', { list: [2] }],
    ['adds an argument', '{a: {m: [user: x]}}', { user: 'x' }],
    ['appends to a requisite', '{a: {m: [require: [c]]}}', { require: ['b', 'c'] }],
    ['finds a state by its name', '{/a: {m: [mode: 3]}}', { mode: 3 }],
  ])('%s', async (_, body, changed) => {
    expect(await argumentsOf(extended(body), 'a')).toEqual({ mode: 1, require: ['b'], list: [1], ...changed });
  });

  test('replaces the function, and adds a state of another module', async () => {
    const { chunks } = await compile(extended('{b: {m.g: [], n.f: []}}'));
    expect(chunks.filter(({ id }) => id === 'b').map(({ module, fun }) => `${module}.${fun}`)).toEqual(['m.g', 'n.f']);
  });

  test('counts for nothing in an excluded file', async () => {
    const files = { 'main.sls': 'include: [x]\nexclude: [x]\na: {m.f: [v: 1]}', 'x.sls': 'extend: {a: {m: [v: 2]}}' };
    expect(await argumentsOf(files, 'a')).toEqual({ v: 1 });
  });
});

describe('requisites', () => {
  test.each(['require', 'watch', 'onchanges', 'onfail', 'prereq'])('%s_in is turned around', async (kind) => {
    const sls = `a: {m.f: [${kind}_in: [n: b]]}\nb: {n.f: [${kind}: [c]]}\nc: m.f`;
    expect(await argumentsOf(sls, 'b')).toEqual({ [kind]: ['c', { m: 'a' }] });
  });

  test.each([
    ['a prereq marks its target', 'a: {m.f: [prereq: [b]]}\nb: m.f', { prerequired: [{ m: 'a' }] }],
    [
      'several names add their ID once',
      'a: {m.f: [names: [x, y], require_in: [b]]}\nb: m.f',
      { require: [{ m: 'a' }] },
    ],
    ['an ID hides a name', 'a: {m.f: [require_in: [c]]}\nb: {m.f: [name: c]}\nc: m.f', {}],
    ['an excluded state adds nothing', 'exclude: [id: a]\na: {m.f: [require_in: [b]]}\nb: m.f', {}],
    ['use gives defaults', 'a: {m.f: [u: 1, v: 1]}\nb: {m.f: [v: 2, use: [a]]}', { u: 1, v: 2, use: ['a'] }],
    ['the last use counts', 'a: {m.f: [v: 1]}\nc: {m.f: [v: 3]}\nb: {m.f: [use: [a, c]]}', { v: 3, use: ['a', 'c'] }],
    ['use_in copies no requisite', 'a: {m.f: [v: 1, require: [c], use_in: [b]]}\nb: m.f\nc: m.f', { v: 1 }],
    ['use is not inherited', 'c: {m.f: [v: 1]}\na: {m.f: [use: [c]]}\nb: {m.f: [use: [a]]}', { use: ['a'] }],
  ])('%s', async (_, sls, expected) => {
    expect(await argumentsOf(sls, 'b')).toEqual(expected);
  });

  test.each([
    ['id', 'web', 'pkg:web svc:web'],
    ['pkg', 'web', 'pkg:web'],
    ['file', '/etc/web.conf', 'file:conf'],
    ['file', '/etc/*', 'file:conf'],
    ['id', '*b', 'pkg:web svc:web pkg:db'],
    ['cmd', '[ -f x ]', 'cmd:[ -f x ]'],
    ['sls', 'li?', 'pkg:db'],
    ['svc', 'db', ''],
  ])('%s: %s finds "%s"', async (module, target, expected) => {
    const { chunks } = await compile({
      'main.sls': `include: [lib]\nweb: {pkg.f: [], svc.f: []}\nconf: {file.f: [name: /etc/web.conf]}\n'[ -f x ]': cmd.f`,
      'lib.sls': 'db: {pkg.f: [order: last]}',
    });
    const found = new ChunkIndex(chunks).find({ module, target });
    expect(found.map((chunk) => `${chunk.module}:${chunk.id}`).join(' ')).toBe(expected);
  });
});

describe('order', () => {
  test.each([
    ['as written', 'c: m.f\na: m.f\nb: m.f', 'c a b'],
    ['numbers before the rest', 'a: m.f\nb: {m.f: [order: 2]}\nc: {m.f: [order: 1]}', 'c b a'],
    ['first and last', 'a: {m.f: [order: last]}\nb: {m.f: [order: 1]}\nc: {m.f: [order: first]}\nd: m.f', 'c b d a'],
    ['negative numbers from the end', 'a: {m.f: [order: -1]}\nb: {m.f: [order: -2]}\nc: m.f', 'c b a'],
    ['ties by module, then name', 'a: {n.f: [order: 1]}\nc: {m.f: [order: 1]}\nb: {m.f: [order: 1]}', 'b c a'],
  ])('%s', async (_, sls, expected) => {
    expect(await idsOf(sls)).toBe(expected);
  });

  test('is by module and name without state_auto_order', async () => {
    expect(await idsOf('c: m.f\na: n.f\nb: m.f', { ordersAsWritten: false })).toBe('b c a');
  });

  test('names run as listed, once each, with their own arguments', async () => {
    const { chunks } = await compile('a: {m.f: [v: 1, names: [z, {y: [v: 2]}, z, x]]}');
    expect(chunks.map(({ name, args }) => `${name}=${args.get('v')}`)).toEqual(['z=1', 'y=2', 'x=1']);
  });
});

describe('refusals', () => {
  test.each([
    ['[a]', "SLS 'main' does not render to a dictionary"],
    ['a: [', "SLS 'main' of 'base' cannot be rendered"],
    ['include: a', 'is not a list'],
    ['include: [gone]', "SLS 'gone', which 'main' includes, is not in the environment 'base'"],
    ['include: [gone.*]', "SLS 'gone.*'"],
    ['include: [..a]', 'leads above the root'],
    ['80: m.f', 'Put it in quotes'],
    ['a: text', 'must hold a state'],
    ['a: {m.f: }', 'a colon but no arguments'],
    ['a: {m.f: {v: 1}}', 'as a list, each after a dash'],
    ['a: {m.f: [], m.g: []}', 'more than one state of the module m'],
    ['a: {m: [v: 1]}', 'names no function'],
    ['a: {m.f: [mode 644]}', 'An argument needs a colon and a space'],
    ['a: {m.f: [require: b]}', 'must give its require as a list'],
    ['a: {m.f: [{require: [b], v: 1}]}', 'Check the indentation'],
    ['a: {m.f: [require: [m.f: b]]}', 'only the module belongs: m'],
    ['a: {m.f: [watch: [m: [b, c]]]}', 'does not name one state'],
    ['a: {m.f: [watch_in: [m: gone]]}', 'names a state that is not in this run: m: gone'],
    ['extend: [a]', 'is not a dictionary'],
    ['extend: {gone: {m: [v: 1]}}', 'Is its file included?'],
    ['a: {m.f: [name: x]}\nb: {m.f: [name: x]}\nextend: {x: {m: [v: 1]}}', 'several states have that name'],
  ])('%j', async (sls, problem) => {
    expect(await problemsIn(compile(sls))).toEqual([expect.stringContaining(problem)]);
  });

  test('the problems of all files are reported at once', async () => {
    expect(await problemsIn(compile({ 'main.sls': 'include: [lib, gone]\na: m.f', 'lib.sls': 'a: m.f' }))).toEqual([
      expect.stringContaining("'a' is declared in both 'base:main' and 'base:lib'"),
      expect.stringContaining("SLS 'gone'"),
    ]);
  });
});
