import { expect, test } from 'vitest';
import { sceneIn } from '../support/rollout.ts';
import { preferring, startCluster, usePostgres } from './support.ts';

const postgres = usePostgres();

test('a plan is applied at another master than it was made at', async () => {
  const files = {
    'salt/top.sls': "base: {'*': [note]}",
    'salt/note.sls': '{{ opts.root_dir }}/note: {file.managed: [contents: hi]}',
  };
  const [a, b] = await startCluster(postgres, 2, {}, files);
  await b.startMinion('one', preferring(a, b));
  const { jid } = await a.client.run({ tgt: '*', calls: [{ fun: 'state.apply' }], plan: true });
  expect((await b.runner('drift.report')).one.status).toBe('drifted');
  await a.master.stop('SIGKILL');
  expect(await b.run('salt', '--apply-plan', jid, '--canary', '1')).toMatchObject({ code: 0 });
  expect((await b.runner('drift.report')).one.status).toBe('compliant');
});

test('a rollout is steered at any master, and the next leader takes it up', async () => {
  const [a, b, c] = await startCluster(postgres, 3);
  await b.startMinion('one', preferring(a, b));
  await b.startMinion('three', preferring(c));
  await b.startMinion('two', preferring(a, c));
  await b.startMinion('zero', preferring(b));
  const scene = sceneIn(b);
  const { jid } = await b.client.startRollout({ tgt: '*', calls: scene.calls, size: 1, gate: scene.gate });
  await expect.poll(scene.started).toBe('one');
  expect(await c.runner('batch.pause', jid)).toBe(true);
  scene.set('go', 'one');
  await expect.poll(() => b.client.rolloutStatus(jid)).toMatchObject({ state: 'paused', changed: ['one'] });
  expect(await b.runner('batch.resume', jid)).toBe(true);
  await expect.poll(scene.started).toBe('one three');
  await a.master.stop('SIGKILL');
  scene.set('go', 'three');
  await expect.poll(scene.started).toBe('one three two');
  expect(await c.runner('batch.stop', jid)).toBe(true);
  scene.set('go');
  expect(await b.client.rolloutStatus(jid, { untilEnd: true })).toMatchObject({
    halted_reason: 'stop',
    changed: ['one', 'three', 'two'],
    spared: ['zero'],
    failed: 0,
  });
  expect([scene.log(), scene.gated()]).toEqual(['+one -one +three -three +two -two', ['one', 'three', 'two']]);
});
