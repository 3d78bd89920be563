import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dict } from '@muster/values';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { addApi } from '../support/api.ts';
import { type Fleet, startFleet } from '../support/fleet.ts';
import { signalCommand } from '../support/signals.ts';
import { launchSaltMinion, presenceOf, RELEASES, runSalt } from './support.ts';

const BINARY = randomBytes(3_000_000);
const FILES = {
  'pillar/top.sls': "base: {'*': [site]}",
  'pillar/site.sls': 'owner: {{ grains.id }}\nnumbers: [5000000000, 1.0, -3]\ngreeting: grüß',
  'salt/top.sls': "base: {'*': [site]}",
  'salt/map.jinja': "{% set folder = grains['workspace'] %}",
  'salt/site/init.sls': `{% from 'map.jinja' import folder %}
{{ folder }}/motd:
  file.managed: [source: 'salt://site/motd.jinja', template: jinja, makedirs: True]
{{ folder }}/tree:
  file.recurse: [source: 'salt://site/tree']`,
  'salt/site/motd.jinja': '{{ pillar.greeting }} {{ pillar.owner }} {{ pillar.numbers }}\n',
  'salt/site/tree/deep/binary': BINARY,
  'salt/site/tree/empty': '',
  'salt/_modules/own.py': 'def answer():\n    return 42\n',
  'salt/greet.sls': "greet: {local.test.echo: [tgt: '{{ data.id }}', arg: [welcome]]}",
};
const IDS = ['ours', ...RELEASES.map((release) => `salt${release}`)];
const forAll = (answerOf) => Object.fromEntries(IDS.map((id) => [id, answerOf(id)]));

// Each test carries on with the fleet as the one before has left it.
describe('a fleet of our minion and stock Salt minions', () => {
  let fleet: Fleet;
  let close: () => Promise<void>;
  const minions = {};
  const salt = async (...args) => JSON.parse((await fleet.run('salt', '--out=json', '--static', ...args)).stdout);
  const settingsOf = (id) => ({
    grains: { workspace: fleet.path(id, 'work'), kind: id.slice(0, 4) },
    beacons: { memusage: [{ percent: '0%' }, { interval: 5 }] },
  });

  beforeAll(async () => {
    const master = {
      salt_minions: true,
      auto_accept: false,
      salt_probe_interval: 3,
      mine_get: { '.*': ['(?!barred)'] },
      reactor: [{ 'salt/minion/*/start': ['salt://greet.sls'] }],
    };
    fleet = await startFleet({ master, files: FILES }, (closer) => {
      close = closer;
    });
  });
  afterAll(() => close());

  test('keys of both kinds wait for salt-key, and a job that answers a start event finds its minion', async () => {
    fleet.launchMinion('ours', settingsOf('ours'));
    const extras = {
      3006: { sign_pub_messages: true },
      3008: {
        sign_pub_messages: true,
        zmq_filtering: true,
        encryption_algorithm: 'OAEP-SHA224',
        signing_algorithm: 'PKCS1v15-SHA224',
      },
    };
    for (const release of RELEASES)
      minions[release] = launchSaltMinion(fleet, release, `salt${release}`, {
        ...settingsOf(`salt${release}`),
        ...extras[release],
      });
    await expect
      .poll(async () => JSON.parse((await fleet.run('salt-key', '--out=json', '-l', 'pre')).stdout))
      .toEqual({ minions_pre: IDS });
    const { minions_pre, local } = JSON.parse((await fleet.run('salt-key', '--out=json', '-F')).stdout);
    await fleet.run('salt-key', '-y', '-A');
    const greeted = () =>
      fleet.events
        .filter(({ data }) => data.return === 'welcome')
        .map(({ data }) => data.id)
        .sort();
    await expect.poll(greeted).toEqual(IDS);
    expect(await fleet.runner('manage.present')).toEqual(IDS);
    expect(await salt('salt*', 'key.finger')).toEqual({
      salt3006: minions_pre.salt3006,
      salt3008: minions_pre.salt3008,
    });
    expect(await salt('salt3008', 'key.finger_master')).toEqual({ salt3008: local['salt_master.pub'] });
  });

  test('no minion runs a function that would swallow test=True, and each makes a real dry run', async () => {
    const mark = fleet.path('touched');
    expect(await salt('*', 'cmd.run', `touch ${mark}`, 'test=True')).toEqual(
      forAll(() => expect.stringContaining('has no dry run')),
    );
    const results = await salt('*', 'state.single', 'cmd.run', `touch ${mark}`, 'test=True');
    expect(IDS.map((id) => Object.values(results[id])[0].result)).toEqual(IDS.map(() => null));
    expect(existsSync(mark)).toBe(false);
  });

  test('each hands the return to the returners that the job names', async () => {
    const filename = fleet.path('returned');
    await salt('*', 'test.echo', 'kept', '--return=rawfile_json', `--return_kwargs={filename: ${filename}}`);
    const lines = () =>
      readFileSync(filename, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    await expect
      .poll(() => Object.fromEntries(lines().map((line) => [line.id, line.return])))
      .toEqual(forAll(() => 'kept'));
  });

  test('targets, batches, outcomes and versions', async () => {
    expect(await salt('*', 'test.ping')).toEqual(forAll(() => true));
    expect(await salt('-G', 'kind:salt', 'cmd.run', 'echo hi', 'cwd=/')).toEqual({ salt3006: 'hi', salt3008: 'hi' });
    expect(await salt('-I', 'owner:salt3006', 'test.ping,test.echo', ',', 'x')).toEqual({
      salt3006: { 'test.ping': true, 'test.echo': 'x' },
    });
    expect(await fleet.run('salt', '-b', '1', '*', 'test.ping')).toMatchObject({ code: 0 });
    expect(await fleet.job('*', 'cmd.run', 'exit 3')).toMatchObject(forAll(() => ({ outcome: 'failed' })));
    const large = await fleet.job('salt*', 'cmd.run', 'head -c 900000 /dev/zero | tr "\\0" x');
    expect(Object.values(large).map((each) => each.return.length)).toEqual([900_000, 900_000]);
    const versions = await fleet.runner('manage.versions');
    expect(Object.keys(versions['Up to date'])).toEqual(['ours']);
    expect(versions['Salt minion']).toEqual({
      salt3006: expect.stringMatching(/^3006\./),
      salt3008: expect.stringMatching(/^3008\./),
    });
  });

  test("a rollout gates both kinds, and a plan leaves out Salt's", async () => {
    const rollout = ['--canary', '1', '-b', '2', '--gate', 'test.true', '*', 'cmd.run', 'echo hi'];
    expect(await fleet.run('salt', ...rollout)).toMatchObject({ code: 0, stderr: '' });
    const halted = await fleet.run(
      'salt',
      '-b',
      '1',
      '--gate',
      'test.false',
      '--gate-timeout',
      '2',
      'salt*',
      'test.ping',
    );
    expect(halted.stderr).toContain('Changed: salt3006\nSpared: salt3008');
    const { stdout } = await fleet.run('salt', '*', 'state.single', 'test.nop', 'x', '--plan');
    expect(stdout).toMatch(/salt3006, salt3008.*cannot check a plan/s);
    expect((await fleet.client.applyPlan(stdout.trim().slice(-20))).minions).toEqual(['ours']);
  });

  test('the API shows and commands both kinds', async () => {
    await addApi(fleet);
    const token = await fleet.login('admin');
    const { body } = await fleet.request('/', { token, body: [{ client: 'local', tgt: '*', fun: 'test.ping' }] });
    expect(body).toEqual({ return: [forAll(() => true)] });
    expect((await fleet.request('/minions', { token })).body.return[0]).toMatchObject(forAll((id) => ({ id })));
  });

  test('a highstate with pillar, templates, a tree and a custom module', async () => {
    expect(await fleet.job('*', 'state.apply')).toMatchObject(forAll(() => ({ outcome: 'returned' })));
    for (const id of IDS) {
      expect(readFileSync(fleet.path(id, 'work/motd'), 'utf8')).toBe(`grüß ${id} [5000000000, 1.0, -3]\n`);
      expect(readFileSync(fleet.path(id, 'work/tree/deep/binary')).equals(BINARY)).toBe(true);
      expect(statSync(fleet.path(id, 'work/tree/empty')).size).toBe(0);
    }
    const again = Object.values(await salt('*', 'state.apply')).flatMap(Object.values);
    expect(again.map(({ result, changes }) => [result, changes])).toEqual(Array(6).fill([true, {}]));
    expect(await salt('salt*', 'own.answer')).toEqual({ salt3006: 42, salt3008: 42 });
  });

  test("another environment's pillar and a failed one do not change whom a target selects", async () => {
    const selected = async () => Object.keys(await salt('-I', 'owner:salt*', 'test.ping'));
    await salt('salt*', 'pillar.items', 'pillarenv=elsewhere');
    expect(await selected()).toEqual(['salt3006', 'salt3008']);
    fleet.replace('pillar/site.sls', 'a: [');
    await salt('salt*', 'pillar.items');
    fleet.replace('pillar/site.sls', FILES['pillar/site.sls']);
    expect(await selected()).toEqual(['salt3006', 'salt3008']);
  });

  test('pillar, secret arguments, diffs and decrypted values stay out of the events of both kinds', async () => {
    const sk_file = fleet.path('nacl');
    await fleet.runner('nacl.keygen', sk_file);
    const sealed = await fleet.runner('nacl.enc', 'HUSH-sealed', dict({ pk_file: `${sk_file}.pub`, __kwarg__: true }));
    fleet.write('pillar/top.sls', "base: {'*': [site, keys]}");
    fleet.write(
      'pillar/keys.sls',
      `plain: HUSH-plain\nsealed: {{ salt['nacl.dec']('${sealed}', sk_file='${sk_file}') }}`,
    );
    fleet.write(
      'salt/keys.sls',
      `{{ grains.workspace }}/motd: {file.managed: [contents_pillar: plain, mode: 600]}
echo: {cmd.run: [name: "echo {{ salt['pillar.get']('sealed') }} {{ salt['pillar.get']('given') }}"]}`,
    );
    const applied = await salt('*', 'state.apply', 'keys', 'pillar={given: HUSH-inline}');
    for (const id of IDS) expect(JSON.stringify(applied[id])).toContain('HUSH-inline');
    const items = await salt('salt3006', 'pillar.items');
    expect(items.salt3006).toMatchObject({ plain: 'HUSH-plain', sealed: 'HUSH-sealed' });
    await fleet.catchUp();
    expect(JSON.stringify([fleet.events, await fleet.runner('jobs.list_jobs')]).match(/HUSH-\w+/g)).toBeNull();
  });

  test('the mine is shared between the kinds, within allow_tgt and mine_get', async () => {
    await salt('ours', 'mine.send', 'barred', 'mine_function=test.ping');
    expect(await salt('*', 'mine.get', '*', 'barred')).toEqual(forAll(() => ({})));
    await salt('*', 'mine.send', 'name', 'mine_function=grains.get', 'id');
    await salt('salt3006', 'mine.send', 'private', 'mine_function=test.ping', 'allow_tgt=ours');
    await expect.poll(() => salt('*', 'mine.get', '*', 'name')).toEqual(forAll(() => forAll((id) => id)));
    await expect
      .poll(() => salt('*', 'mine.get', '*', 'private'))
      .toEqual(forAll((id) => (id === 'ours' ? { salt3006: true } : {})));
  });

  test.each(RELEASES)(
    "events, beacons and salt-call of %s reach the bus, under the minion's own id only",
    async (release) => {
      const id = `salt${release}`;
      await salt(id, 'event.send', 'salt/minion/ours/forged');
      await salt(id, 'event.send', `hello/${id}`, '{"n": 1}');
      await expect.poll(() => fleet.tagged(`hello/${id}`)).toMatchObject([{ id, data: { n: 1 } }]);
      expect(fleet.tagged('salt/minion/ours/forged')).toEqual([]);
      await expect.poll(() => fleet.tagged(`salt/beacon/${id}/memusage/`)[0]).toMatchObject({ id });
      expect(await runSalt(fleet, release, 'salt-call', minions[release].configDir, 'test.echo', 'called')).toEqual({
        local: 'called',
      });
      await expect
        .poll(() => fleet.events.filter(({ data }) => data.id === id && data.return === 'called'))
        .toHaveLength(1);
    },
  );

  test('a job whose process is killed ends as lost', async () => {
    const job = await fleet.job('salt*', 'cmd.run', signalCommand('$PPID', 'SIGKILL'));
    expect(job).toMatchObject({ salt3006: { outcome: 'lost' }, salt3008: { outcome: 'lost' } });
  });

  test('a restart of the master loses nobody, and a running job returns once', async () => {
    const [go, marks] = [fleet.path('go'), fleet.path('marks')];
    writeFileSync(marks, '');
    // Salt 3006 answers nothing for a minute if its master dies while an event is on its way.
    await salt('salt*', 'beacons.disable');
    const jid = await fleet.publish(
      '*',
      'cmd.run',
      `echo ran >> ${marks}; until [ -e ${go} ]; do sleep 0.1; done; echo done`,
    );
    await expect.poll(() => readFileSync(marks, 'utf8')).toBe('ran\n'.repeat(3));
    await fleet.master.stop('SIGKILL');
    await fleet.startMaster();
    expect(await salt('*', 'test.ping')).toEqual(forAll(() => true));
    writeFileSync(go, '');
    await expect.poll(() => fleet.runner('jobs.lookup_jid', jid)).toEqual(forAll(() => 'done'));
    expect(readFileSync(marks, 'utf8')).toBe('ran\n'.repeat(3));
    await fleet.catchUp();
    for (const id of IDS) expect(presenceOf(fleet, id)).toEqual(['new connected']);
  });

  test('a killed minion and a frozen one are lost, and the frozen one comes back', async () => {
    minions[3006].signal('SIGKILL');
    minions[3008].signal('SIGSTOP');
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['ours']);
    expect((await fleet.job('salt3006', 'test.ping')).salt3006.outcome).toBe('not_connected');
    minions[3008].signal('SIGCONT');
    await expect.poll(() => presenceOf(fleet, 'salt3008')).toEqual(['new connected', 'lost silence', 'new connected']);
    expect(presenceOf(fleet, 'salt3006')).toEqual(['new connected', 'lost connection_closed']);
    await fleet.run('salt-key', '-y', '-d', 'salt3008');
    await expect.poll(() => presenceOf(fleet, 'salt3008').at(-1)).toBe('lost key_removed');
  });
});
