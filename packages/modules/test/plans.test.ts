import { chmodSync } from 'node:fs';
import { applyPlan, defineState, planSteps, tablesOf } from '@muster/runtime';
import { t } from '@muster/values';
import { describe, expect, test } from 'vitest';
import * as domains from '../src/registry.ts';
import { FileMinion } from './file-support.ts';
import { plain } from './support.ts';

function minionWith(plan) {
  const state = defineState({ name: 'probe.state', summary: '', params: { name: t.text }, plan });
  const tables = tablesOf([...Object.values(domains), { states: () => [state] }]);
  const minion = Object.assign(new FileMinion(), { tables });
  return (test) => minion.state('probe.state', 'x', { test });
}

const step = (verb, changes, apply = () => {}) => ({ verb, changes, apply });

describe('a plan', () => {
  test.each([true, undefined])('with test=%s has nothing that acts, and does not see the flag', async (isDryRun) => {
    const contexts = [];
    await minionWith(({ name }, context) => {
      contexts.push(context);
      return planSteps(name, []);
    })(isDryRun);
    const [seen] = contexts;
    expect(Object.keys(seen.host).sort()).toEqual(['exists', 'hasTool', 'query', 'readLines', 'readSystemFile']);
    expect(Object.keys(seen.services).sort()).toEqual(['files', 'secrets', 'witness']);
    expect([seen.call, seen.tables]).toEqual([undefined, undefined]);
    expect([seen.config.test, seen.config.opts.get('test')]).toEqual([false, false]);
  });

  test('renders templates that do see the flag', async () => {
    const run = minionWith(async ({ name }, { render }) =>
      planSteps(name, [], await render({ engine: 'jinja', text: '{{ opts.test }}' })),
    );
    expect([(await run(true)).comment, (await run()).comment]).toEqual(['True', 'False']);
  });
});

describe('steps', () => {
  test('give the preview and the report, and run in order only for real', async () => {
    const done = [];
    const run = minionWith(() =>
      planSteps('it', [
        step('made', { made: true, access: { user: 'a' } }, () => void done.push('made')),
        undefined,
        step('shared', { access: { mode: '0644' } }, () => void done.push('shared')),
      ]),
    );
    const changes = { made: true, access: { user: 'a', mode: '0644' } };
    expect(await run(true)).toMatchObject({ result: null, comment: 'it would be made and shared', changes });
    expect(done).toEqual([]);
    expect(await run()).toMatchObject({ result: true, comment: 'it was made and shared', changes });
    expect(done).toEqual(['made', 'shared']);
  });

  test('report nothing when one carries out a later plan that has nothing to do', async () => {
    const run = minionWith(() =>
      planSteps('it', [step('a', { a: 1 }, (acting) => applyPlan(planSteps('it', []), acting))]),
    );
    expect((await run()).changes).toEqual({});
  });

  const thrown = () => Promise.reject(new Error('no room'));
  test.each([
    ['throws', thrown, false, { a: 1 }],
    ['fails', () => ({ result: false, comment: 'no room' }), false, { a: 1 }],
    ['fails halfway', () => ({ result: false, changes: { b: 'half' } }), false, { a: 1, b: 'half' }],
    ['learns its outcome by acting', () => ({ changes: { b: 7 } }), true, { a: 1, b: 7, c: 3 }],
  ])('report only what was done when one %s', async (_, apply, result, changes) => {
    const run = minionWith(() =>
      planSteps('it', [step('a', { a: 1 }), step('b', { b: 2 }, apply), step('c', { c: 3 })]),
    );
    const outcome = await run();
    expect({ result: outcome.result, changes: outcome.changes }).toEqual({ result, changes });
  });
});

describe('a preview that is set aside', () => {
  const dryRun = async (more = '') => {
    const minion = new FileMinion({ 'out/a': 'text' });
    minion.write(
      'salt/case.sls',
      `copy: {file.copy: [name: ${minion.out}/b, source: ${minion.out}/a${more}]}
after: {test.succeed_with_changes: [onchanges: [copy]]}`,
    );
    minion.serveFiles();
    const [copy, after] = Object.values(await minion.returnOf('state.apply', 'case', 'test=True'));
    return { copy, after, changes: { [`${minion.out}/b`]: `${minion.out}/a` }, minion };
  };

  test('is in pchanges, where requisites still see it, and a real run has no such key', async () => {
    const { copy, after, changes, minion } = await dryRun();
    expect([copy.result, copy.changes, copy.pchanges]).toEqual([null, {}, changes]);
    expect(after.result).toBe(null);
    const [real] = Object.values(await minion.returnOf('state.apply', 'case'));
    expect([real.changes, real.pchanges]).toEqual([changes, undefined]);
  });

  test("is withheld from others if it shows a private file's text", async () => {
    const minion = new FileMinion({ 'out/app.ini': '[db]\nkey = old-text\n' });
    chmodSync(minion.path('out/app.ini'), 0o600);
    minion.serveFiles();
    const words = ['ini.sections_absent', minion.path('out/app.ini'), 'sections=[db]', 'test=True'];
    const { return: returned } = await minion.job('state.single', ...words);
    const previewIn = (value) => Object.values(plain(value))[0].pchanges;
    expect(previewIn(returned)).toEqual({ db: { key: 'old-text' } });
    expect(previewIn(minion.services.secrets.shared(returned))).toEqual({ db: { key: '**********' } });
  });

  test('is blanked by no_log', async () => {
    expect(Object.values((await dryRun(', no_log: True')).copy.pchanges)).toEqual(['**********']);
  });
});
