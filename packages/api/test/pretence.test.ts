import { dict, type Value } from '@muster/values';
import { expect, test } from 'vitest';
import { builtinTables } from '../../modules/src/index.ts';
import { catalogueOf } from '../src/catalogue.ts';
import { commandLineOf } from '../src/commands/command-line.ts';
import { forReal, pretenceOf, withMarkedKeywords } from '../src/jobs/pretence.ts';

const catalogue = catalogueOf(() => builtinTables().functions);
const catalogues = { catalogue, runners: catalogueOf(() => new Map()) };
const reported = (fun: string, arg: Value[]) => ({
  jid: '20260304050607000008',
  calls: [{ fun, arg }],
  multi: false,
  tgt: 'web1',
  tgt_type: 'glob',
  user: 'root',
});

test.each<[string, Value[], string]>([
  ['state.apply', ['web', 'test=True', 'queue=True'], 'web queue=True'],
  ['state.sls', ['web', dict({ test: true })], 'web'],
  ['state.highstate', ['True'], ''],
])("a dry %s %j, as Salt's minions report it, has a real form", (fun, arg, real) => {
  const job = reported(fun, arg);
  const [line] = withMarkedKeywords(job, catalogue.functions).calls.map(commandLineOf);
  expect(pretenceOf(job, catalogues)).toBe('dry_run');
  expect(forReal({ fun, args: line?.text ?? '' }, catalogue.functions)).toEqual({ fun, args: real });
});

test('a state with the id test does not make a dry run', () => {
  expect(pretenceOf(reported('state.high', [dict({ test: 'test.nop' })]), catalogues)).toBeUndefined();
});
