// A fleet like a real one, for the dashboard: long ids that differ only near their ends, 200 states, and failures.
import { startApiFleet } from './api.ts';
import { until } from './fleet.ts';

export const WEB = ['01', '02', '03'].map((number) => `web-prod-fra-${number}.example.com`);
export const DB = ['a', 'b'].map(
  (zone) => `postgres-primary-payments-prod-eu-central-1${zone}.storage.internal.example.com`,
);
export const PENDING = ['01', '02'].map((number) => `cache-staging-eu-central-1-${number}.example.com`);

const SITE = `
{% set motd = opts.root_dir ~ '/etc/motd' %}
motd:
  file.managed:
    - name: {{ motd }}
    - contents: |
        Authorised use only. Activity on this machine is logged.
        Release {{ pillar.get('release', 7) }}
{% for number in range(119) %}
vhost-{{ number }}:
  test.configurable_test_state:
    - name: /etc/nginx/sites-available/shop-{{ number }}.example.com.conf
    - changes: {{ not salt['file.file_exists'](motd) }}
    - comment: The site is in place
{% endfor %}
{% for number in range(79) %}
package-{{ number }}: test.succeed_without_changes
{% endfor %}
migrate-database:
  cmd.run:
    - name: printf '\\033[31mERROR\\033[0m the table "orders" is locked\\n'; exit 3
    - onlyif: test {{ grains.id }} = ${WEB[2]}
`;

const ORCHESTRATION = `
drain:
  salt.function:
    - name: test.echo
    - arg: [drained]
    - tgt: web*
deploy:
  salt.state:
    - tgt: web*
    - sls: [site]
    - pillar: {release: 8}
announce:
  test.succeed_with_changes:
    - require: [deploy]
`;

/** For a master without `auto_accept`. The minions of the `pending` keys do not stay. */
export async function joinMinions(fleet, accepted, pending) {
  const all = [...accepted, ...pending];
  for (const id of all) fleet.launchMinion(id);
  await until('all have asked to join', async () => (await fleet.client.listKeys()).length === all.length);
  await Promise.all(pending.map((id) => fleet.minions[id].stop()));
  await fleet.client.changeKeys(
    'accept',
    (await fleet.client.listKeys()).filter(({ id }) => accepted.includes(id)),
  );
  await until('they have started', () => accepted.every((id) => fleet.tagged(`salt/minion/${id}/start`).length > 0));
}

/**
 * The fleet gains `jobs`, with the id of one finished job of each kind. The last of `WEB` fails a state, the others
 * have drifted, and the last of `DB` is lost.
 */
export async function startEstate(onFinished) {
  const files = {
    'salt/top.sls': "base: {'*': [site]}",
    'salt/site.sls': SITE,
    'salt/orch/deploy.sls': ORCHESTRATION,
  };
  const fleet = await startApiFleet({ master: { auto_accept: false }, files }, onFinished);
  await joinMinions(fleet, [...WEB, ...DB], PENDING);
  const { client } = fleet;
  const run = async (tgt, calls, more = {}) => (await client.run({ tgt, calls, ...more })).jid;
  const apply = { fun: 'state.apply' };
  const highstate = await run('*', [apply]);
  await fleet.minions[DB[1]].stop('SIGKILL');
  await until('the minion is lost', async () => !(await fleet.runner('manage.present')).includes(DB[1]));
  const orchestration = (await client.runner({ fun: 'state.orchestrate', arg: ['orch.deploy'] }, { async: true })).jid;
  await until('the orchestration has ended', () => fleet.tagged(`salt/run/${orchestration}/ret`).length > 0);
  const several = await run(WEB[0], [{ fun: 'test.ping' }, { ...apply, kwarg: { pillar: { release: 9 } } }]);
  const dryRun = await run('*', [{ ...apply, kwarg: { test: true } }]);
  const plan = await run('web*', [apply], { plan: true });
  const gate = { fun: 'cmd.run', arg: ['echo The health check gives 503; false'] };
  const asked = { tgt: '*', calls: [{ fun: 'test.ping' }], size: '50%', canary: 1, gate, gateTimeout: 0.1 };
  const { jid: rollout } = await client.startRollout(asked);
  await client.rolloutStatus(rollout, { untilEnd: true });
  return Object.assign(fleet, { jobs: { highstate, orchestration, several, dryRun, plan, rollout } });
}
