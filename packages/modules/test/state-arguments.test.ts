import { chmodSync } from 'node:fs';
import { silentLogger } from '@muster/config';
import { readArgument, str } from '@muster/values';
import { describe, expect, test, vi } from 'vitest';
import { dropUnsaved } from '../../runtime/src/schedule/entries.ts';
import { builtinTables } from '../src/index.ts';
import { FileMinion } from './file-support.ts';

describe('an empty argument', () => {
  test('of any state never turns into a default that is True', () => {
    // An empty value must not switch a check off.
    const guards = / (verify_ssl|unique)$/;
    const becomesTrue = [...builtinTables().states().values()].flatMap(({ name, params = {} }) =>
      Object.entries(params).flatMap(([argument, schema]) => {
        try {
          return readArgument(argument, schema, null) === true && !schema.traits.gap ? `${name} ${argument}` : [];
        } catch {
          return [];
        }
      }),
    );
    expect(becomesTrue.filter((each) => !guards.test(each))).toEqual([]);
  });

  test('is false for a flag', async () => {
    const minion = new FileMinion({ 'out/kept': 'mine\n' });
    expect(await minion.state('file.managed', 'kept', { contents: 'theirs', replace: null })).toMatchObject({
      result: true,
    });
    expect(await minion.state('file.managed', 'new', { contents: 'x', create: null })).toMatchObject({ result: true });
    expect(minion.tree()).toEqual({ kept: 'mine\n' });
  });

  test('does not make file.tidied match every file', async () => {
    const minion = new FileMinion({ 'out/kept': '' });
    expect(await minion.state('file.tidied', '.', { matches: null })).toMatchObject({ result: false });
    expect(minion.tree()).toEqual({ kept: '' });
  });

  test('stops a call whose default would do something', async () => {
    const { return: returned, problem } = await new FileMinion().job('pillar.get', 'a', 'delimiter=None');
    expect([problem, str(returned)]).toEqual(['invalid_arguments', expect.stringContaining('delimiter is empty')]);
  });
});

describe('a flag', () => {
  test.for([
    ['yes', true],
    ['/any/text', true],
    [2, true],
    [['x'], true],
    ['False', false],
    [' no ', false],
    ['None', false],
    [0, false],
    [[], false],
  ])('%j is %j', async ([replace, isOn]) => {
    const minion = new FileMinion({ 'out/f': 'old\n' });
    expect(await minion.state('file.managed', 'f', { contents: 'new', replace })).toMatchObject({ result: true });
    expect(minion.read('out/f')).toBe(isOn ? 'new\n' : 'old\n');
  });

  test('named test takes nothing but True and False', async () => {
    const minion = new FileMinion();
    const { problem } = await minion.job('state.single', 'file.touch', minion.path('out/f'), 'test=maybe');
    expect([problem, minion.tree()]).toEqual(['invalid_arguments', {}]);
  });

  test('named makedirs is true for the text None, as in Salt', async () => {
    const minion = new FileMinion();
    await minion.state('file.managed', 'a/f', { contents: 'x', makedirs: 'None' });
    await minion.state('file.managed', 'b/f', { contents: 'x', makedirs: 'no' });
    expect(minion.tree()).toEqual({ 'a/': '', 'a/f': 'x\n' });
  });
});

test("an argument of Salt's that is not built fails its state before that acts, unless it has the usual value", async () => {
  const minion = new FileMinion();
  const wait = (more) => minion.state('salt.wait_for_event', 'tag', { id_list: ['a'], test: true, ...more });
  expect(await wait({ node: 'minion' })).toMatchObject({
    result: false,
    comment: expect.stringContaining('node is not supported'),
  });
  expect(await wait({ node: 'master' })).toMatchObject({ result: null });
  expect(await minion.state('file.managed', 'f', { contents: 'x', beacon: true })).toMatchObject({ result: false });
  expect(minion.tree()).toEqual({});
});

test.for(['16:10', '1.10', '007', 'yes'])('state.single writes %s as it was typed', async (word) => {
  const minion = new FileMinion();
  await minion.job('state.single', 'file.managed', minion.path('out/f'), `contents=${word}`);
  expect(minion.read('out/f')).toBe(`${word}\n`);
});

test.for([
  ['pkg.installed', { hide_output: true }, 'hide_output is not supported'],
  ['beacon.absent', { include_pillar: false }, 'include_pillar is not supported'],
])('%s with %j is refused', async ([fun, args, reason]) => {
  expect(await new FileMinion().refusal(fun, 'x', { ...args, test: true })).toContain(reason);
});

test('slsutil.merge does not merge for yamlex as it does for yaml', async () => {
  const minion = new FileMinion();
  const merged = (renderer: string) =>
    minion.returnOf('slsutil.merge', '{a: {x: 1}, b: 1}', '{a: {z: 2}}', `renderer=${renderer}`);
  expect(await merged('yaml')).toEqual({ a: { x: 1, z: 2 }, b: 1 });
  expect(await merged('jinja|yamlex')).toEqual({ a: { z: 2 }, b: 1 });
});

test.for([
  ['debug', true],
  ['quiet', false],
])("with output_loglevel %s, a tool's commands are logged: %s", async ([output_loglevel, isLogged]) => {
  const info = vi.fn();
  const minion = Object.assign(new FileMinion(), { log: { ...silentLogger, info } });
  minion.write('bin/maker', '#!/bin/sh\necho ran >&2; exit 1\n');
  chmodSync(minion.path('bin/maker'), 0o755);
  const { comment } = await minion.state('virtualenv.managed', 'v', {
    venv_bin: minion.path('bin/maker'),
    output_loglevel,
  });
  expect(comment).toContain('ran');
  expect(info.mock.calls.flat().some((part) => String(part).startsWith('Running command'))).toBe(isLogged);
});

test('a beacon with save: False is not kept for the next start', async () => {
  const minion = new FileMinion();
  Object.assign(minion.services, { refreshAutomation: async () => {} });
  const present = (name, ...more) => minion.job('state.single', 'beacon.present', name, 'percent=90%', ...more);
  await present('kept', 'beacon_module=memusage');
  await present('passing', 'beacon_module=memusage', 'save=False');
  expect(Object.keys(await minion.returnOf('beacons.list', 'return_yaml=False'))).toEqual(['kept', 'passing']);
  await dropUnsaved(minion.config, 'beacons');
  expect(Object.keys(await minion.returnOf('beacons.list', 'return_yaml=False'))).toEqual(['kept']);
});

test('pip.uninstall names a requirements file that it cannot read', async () => {
  const minion = new FileMinion({ 'r.txt': Buffer.from('\uFEFFshop\r\n', 'utf16le') });
  expect(await minion.returnOf('pip.uninstall', `requirements=${minion.path('r.txt')}`)).toContain(
    'r.txt is not UTF-8',
  );
});
