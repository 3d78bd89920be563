import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { SALT } from '../src/commands/salt-options.ts';
import { EXIT, passedThrough } from '../src/exit.ts';
import { readCalls } from '../src/jobs/calls.ts';
import { parseCommandLine } from '../src/options/parse.ts';
import { readTarget } from '../src/options/target.ts';

const parse = (line: string) => parseCommandLine(SALT, line.split(' '));

describe('options', () => {
  it.each<[string, object, string[]]>([
    ['a --output=json f -t5', { out: 'json', timeout: 5 }, ['a', 'f']],
    ['--state-out MIXED --no-colour', { stateOutput: 'mixed', noColor: true }, []],
    ['--batch 10% --state_verbose=False', { batch: '10%', stateVerbose: false }, []],
    ['--out-indent -1 --no-parse=a,b', { outIndent: -1, noParse: ['a', 'b'] }, []],
    ['-sc --output --args-separator --batch', { static: true, configDir: '--output', argsSeparator: '--batch' }, []],
    ['a f -- --output -s', {}, ['a', 'f', '--output', '-s']],
  ])('reads %s', (line, options, words) => {
    expect(parse(line)).toEqual({ options, words });
  });

  it.each([
    ['--nonsense', /unknown option '--nonsense'/],
    ['--stat', /--stat could mean --static, --state-output/],
    ['-t', /argument missing/],
    ['-t soon', /a number of seconds/],
    ['-b 0', /a count such as 10/],
    ['--subset 1.5', /a whole number above zero/],
    ['--state-output loud', /one of full/],
    ['--module-executors sudo', /--module-executors is not supported/],
  ])('refuses %s', (line, message) => {
    expect(() => parse(line)).toThrow(
      expect.objectContaining({ code: 'USAGE', message: expect.stringMatching(message) }),
    );
  });

  it('splits a list target, and allows one type of target', () => {
    expect(readTarget('a, b c,', { list: true })).toMatchObject({ tgt: ['a', 'b', 'c'], tgt_type: 'list' });
    expect(() => readTarget('a', { list: true, pcre: true })).toThrow(/one type/);
  });
});

describe('several functions', () => {
  it.each<[string, string[], string[][]]>([
    ['f', ['a,b', ','], [['a,b', ',']]],
    ['f,g,h', [',', 'x', ',', 'y', 'z'], [[], ['x'], ['y', 'z']]],
    ['f,g', ['a,b', ',', ''], [['a,b'], ['']]],
    ['f,g', ['a,b', 'c'], [['a'], ['b', 'c']]],
    ['f,g', [',b'], [[], ['b']]],
  ])('%s takes %j', (names, words, groups) => {
    expect(readCalls(names, words).calls.map((call) => call.words)).toEqual(groups);
  });

  it('need a group of arguments each', () => {
    expect(() => readCalls('f,g', ['x'])).toThrow(/2 groups of arguments, not 1/);
  });
});

describe('exit codes', () => {
  it('are all in the manual', () => {
    const manual = readFileSync(new URL('../../../docs/reference/commands.md', import.meta.url), 'utf8');
    expect(manual.match(/(?<=^\| )\d+(?= +\|)/gm)?.map(Number)).toEqual(Object.values(EXIT));
  });

  it.each([
    [0, 0],
    [3, 3],
    [256, 1],
    [-9, 247],
  ])('pass %d through as %d', (retcode, exitCode) => {
    expect(passedThrough(retcode)).toBe(exitCode);
  });
});
