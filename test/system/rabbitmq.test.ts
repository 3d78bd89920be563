import { expect, test } from 'vitest';
import { startMachine, verdicts } from './machine.ts';

test('RabbitMQ users, virtual hosts, policies, plugins and upstreams', async () => {
  const machine = await startMachine();
  // Erlang's schedulers spin while they wait, which costs more than all the work here.
  await machine.write(
    '/etc/rabbitmq/rabbitmq-env.conf',
    `SERVER_ADDITIONAL_ERL_ARGS='+S 1 +sbwt none +sbwtdcpu none +sbwtdio none'\nCTL_ERL_ARGS='+S 1 +sbwt none +sbwtdcpu none +sbwtdio none'\n`,
  );
  await machine.serve('/usr/sbin/rabbitmq-server', 5672);
  const password = JSON.stringify(` it's "$a" é `);
  const first = `
$shop: rabbitmq_vhost.present
rabbitmq_federation: rabbitmq_plugin.enabled
app: {rabbitmq_user.present: [password: ${password}, tags: management, perms: [$shop: ['^$', '^amq\\.', '.*']]]}
short: {rabbitmq_policy.present: [vhost: $shop, pattern: '^q', definition: '{"max-length": 5}', apply_to: queues]}
far: {rabbitmq_upstream.present: [uri: 'amqp://far:far-secret@localhost', max_hops: 2]}
guest: rabbitmq_user.absent`;
  expect(Object.values(await machine.apply(first, 'test=True')).map(({ result }) => result)).toEqual(
    Array(6).fill(null),
  );
  const changesOf = async (text: string) =>
    Object.values(await machine.apply(text)).map(({ result, changes, comment }) => (result ? changes : comment));
  expect(await changesOf(first)).toEqual([
    { old: '', new: '$shop' },
    { old: '', new: 'rabbitmq_federation' },
    {
      user: { old: '', new: 'app' },
      tags: { old: [], new: ['management'] },
      perms: { new: { $shop: { configure: '^$', write: '^amq\\.', read: '.*' } } },
    },
    { old: {}, new: 'short' },
    { old: null, new: { uri: 'amqp://far:far-secret@localhost', 'max-hops': 2 } },
    { name: { old: 'guest', new: '' } },
  ]);
  expect(await changesOf(first)).toEqual(Array(6).fill({}));

  const later = await machine.apply(`
tags: {rabbitmq_user.present: [name: app, tags: monitoring policymaker]}
kept: {rabbitmq_user.present: [name: app, password: ${password}]}
password: {rabbitmq_user.present: [name: app, password: second]}
longer: {rabbitmq_policy.present: [name: short, vhost: $shop, pattern: '^q', definition: {max-length: 6}]}
refused: {rabbitmq_policy.present: [pattern: x, definition: {no-such-key: 1}]}
removed: {rabbitmq_policy.absent: [name: short, vhost: $shop]}
far: rabbitmq_upstream.absent
itself: {rabbitmq_cluster.joined: [host: testbox]}`);
  expect(verdicts(later)).toEqual({
    tags: 'true changed',
    kept: 'true same',
    password: 'true changed',
    longer: 'true changed',
    refused: 'false same',
    removed: 'true changed',
    far: 'true changed',
    itself: 'true same',
  });
  expect(later.longer.changes).toEqual({
    old: { pattern: '^q', apply_to: 'queues', definition: '{"max-length":5}', priority: '0' },
    new: ['Definition'],
  });
  await machine.sh('rabbitmqctl authenticate_user app second');
  expect(await machine.call('rabbitmq.list_users')).toEqual({ app: ['monitoring', 'policymaker'] });
});
