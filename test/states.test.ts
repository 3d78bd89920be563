import { once } from 'node:events';
import { existsSync, readFileSync, renameSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { describe, test } from 'vitest';
import { loadMinionConfig, minionPaths } from '../packages/config/src/index.ts';
import { Fleet, startFleet, waitFor } from './support/fleet.ts';

/** A minion with its own trees and no master. */
function masterless(files, onFinished, settings = {}) {
  const fleet = new Fleet();
  onFinished(() => fleet.close());
  const trees = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
  fleet.write(
    'etc/minion',
    JSON.stringify({ id: 'solo', root_dir: fleet.root, file_client: 'local', ...trees, ...settings }),
  );
  for (const [name, text] of Object.entries(files)) fleet.write(name, text.replaceAll('@T@', fleet.root));
  const start = (...args) => fleet.launch('salt-call', ['--retcode-passthrough', '--out=json', ...args]);
  const finish = async ({ done }) => {
    const { code, stdout, stderr } = await done;
    return { code, stderr, returned: stdout && JSON.parse(stdout).local };
  };
  return { fleet, start, finish, call: (...args) => finish(start(...args)) };
}

const byId = (results) => Object.fromEntries(Object.values(results).map((state) => [state.__id__, state]));

/** A run that announces itself and then holds the lock until `go` exists. */
const HOLD = 'hold:\n  test.nop:\n    - onlyif: touch @T@/held; until test -e @T@/go; do sleep 0.02; done\n';
const isHeld = (fleet) =>
  waitFor(
    () => existsSync(fleet.path('held')),
    () => 'the first run did not start',
  );

describe.concurrent('state runs', () => {
  test('exclude each other, unless told to queue or to run concurrently', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/hold.sls': HOLD,
      'salt/next.sls': "next-{{ salt['cmd.retcode']('test -e @T@/go') }}: test.nop",
    };
    const { fleet, start, finish, call } = masterless(files, onTestFinished);
    const first = start('state.apply', 'hold');
    await isHeld(fleet);
    const queued = start('state.apply', 'next', 'queue=True');
    expect(await call('state.apply', 'next')).toMatchObject({
      code: 1,
      returned: [expect.stringContaining(`state.apply is running as PID ${first.pid}`)],
    });
    expect(Object.keys(byId((await call('state.apply', 'next', 'concurrent=True')).returned))).toEqual(['next-1']);
    expect((await call('state.show_sls', 'next')).code).toBe(0);
    fleet.write('go', '');
    expect(Object.keys(byId((await finish(queued)).returned))).toEqual(['next-0']);
  });

  test('the lock dies with its holder, although the command it started lives on', async ({
    expect,
    onTestFinished,
  }) => {
    const { fleet, start, call } = masterless({ 'salt/hold.sls': HOLD }, onTestFinished);
    const first = start('state.apply', 'hold');
    await isHeld(fleet);
    await first.stop('SIGKILL');
    expect((await call('state.single', 'test.nop', 'a')).code).toBe(0);
  });

  test.for(['test=maybe', 'test=1', 'test="True"', 'tset=True', 'Test=True', 'dry_run=True'])(
    '%s is refused',
    async (word, { expect, onTestFinished }) => {
      const { fleet, call } = masterless(
        { 'salt/a.sls': 'a:\n  test.nop:\n    - onlyif: touch @T@/ran\n' },
        onTestFinished,
      );
      expect(await call('state.apply', 'a', word)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/test must be True or False|give test=True/),
      });
      expect(existsSync(fleet.path('ran'))).toBe(false);
    },
  );

  test('the test option makes dry runs, until a run says otherwise', async ({ expect, onTestFinished }) => {
    const { call } = masterless({ 'salt/a.sls': 'a: test.succeed_with_changes' }, onTestFinished, { test: true });
    expect(byId((await call('state.apply', 'a')).returned).a.result).toBe(null);
    expect(byId((await call('state.apply', 'a', 'test=False')).returned).a.result).toBe(true);
  });

  test('a slip in a name gets the nearest known one', async ({ expect, onTestFinished }) => {
    const { call } = masterless(
      { 'salt/a.sls': 'a: {test.check_pillar: [presnet: x, requre: [b]]}\nb: test.nopp' },
      onTestFinished,
    );
    const { code, returned } = await call('state.apply', 'a');
    expect(code).toBe(2);
    expect(byId(returned)).toMatchObject({
      a: {
        result: true,
        warnings: [
          expect.stringMatching(/'presnet'.*mean present\?/),
          expect.stringMatching(/'requre'.*mean require\?/),
        ],
      },
      b: { result: false, comment: expect.stringMatching(/'test.nopp' does not exist.*test.nop\?/) },
    });
  });

  test('a pillar with errors stops the run, and force lets it go on', async ({ expect, onTestFinished }) => {
    const { call } = masterless(
      { 'salt/a.sls': 'a: test.nop', 'pillar/top.sls': "base: {'*': [absent]}" },
      onTestFinished,
    );
    expect(await call('state.apply', 'a')).toMatchObject({
      code: 5,
      returned: [expect.any(String), expect.stringContaining('absent')],
    });
    expect((await call('state.apply', 'a', 'force=True')).code).toBe(0);
  });

  test('within an ID, a state without a dot in its key comes first', async ({ expect, onTestFinished }) => {
    const { call } = masterless({ 'salt/a.sls': 'a:\n  test.nop: []\n  pkg:\n    - installed\n' }, onTestFinished);
    expect((await call('state.show_low_sls', 'a')).returned).toMatchObject([{ state: 'pkg' }, { state: 'test' }]);
  });

  test.for([
    ['CRLF', 'a:\r\n  test.nop:\r\n    - name: n\r\n', ['a']],
    ['a BOM', '\uFEFFa: test.nop\n', ['a']],
    ['a BOM before a shebang', '\uFEFF#!yaml\r\n"{{ a }}": test.nop\r\n', ['{{ a }}']],
    ['nothing', '', []],
    ['only comments', '# none\n{# none #}\n', []],
  ])('a file with %s works', async ([, text, ids], { expect, onTestFinished }) => {
    const { call } = masterless(
      { 'salt/a.sls': text, 'salt/top.sls': "\uFEFFbase:\r\n  '*':\r\n    - a\r\n" },
      onTestFinished,
    );
    const { code, returned } = await call('state.apply');
    expect([code, Object.keys(byId(returned))]).toEqual([ids.length > 0 ? 0 : 2, ids]);
  });

  test('a chain of 20,000 requisites runs, and one that closes on itself is refused', async ({
    expect,
    onTestFinished,
  }) => {
    const chain = (last) =>
      `{% for n in range(20000) %}\ns{{ n }}: {test.nop: [require: [s{{ n + 1 }}]]}\n{% endfor %}\ns20000: ${last}`;
    const { call } = masterless(
      { 'salt/open.sls': chain('test.nop'), 'salt/closed.sls': chain('{test.nop: [require: [s0]]}') },
      onTestFinished,
    );
    expect(byId((await call('state.apply', 'open')).returned).s0).toMatchObject({ result: true, __run_num__: 20000 });
    expect(await call('state.apply', 'closed')).toMatchObject({
      code: 1,
      returned: [expect.stringMatching(/cycle.*'s0'.*'s1'.*\.\.\./)],
    });
  });

  test('fire_event, state_events and reload_pillar work through the master', async ({ expect, onTestFinished }) => {
    const files = { 'pillar/top.sls': "base: {'*': [p]}", 'pillar/p.sls': 'old: 1' };
    const fleet = await startFleet({ files, master: { state_events: true }, minions: ['a'] }, onTestFinished);
    fleet.write(
      'salt/s.sls',
      `edit: {test.nop: [onlyif: "echo 'new: 1' >${fleet.path('pillar/p.sls')}", reload_pillar: true, fire_event: edited]}
check: {test.check_pillar: [present: new]}`,
    );
    expect((await fleet.job('a', 'state.apply', 's')).a.outcome).toBe('returned');
    await fleet.catchUp();
    const seen = (pattern) =>
      fleet.events.filter(({ tag }) => pattern.test(tag)).map(({ data }) => data.data.ret.__id__);
    expect(seen(/^salt\/state_result\/\d{20}\/a\/edited$/)).toEqual(['edit']);
    expect(seen(/^salt\/job\/\d{20}\/prog\/a\/\d$/)).toEqual(['edit', 'check']);
  });

  test('a run compiles its pillar once, and has at most one connection to its daemon', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({}, onTestFinished);
    const note = `'echo >>${fleet.path('compiles')}-' ~ grains['id']`;
    fleet.write('pillar/top.sls', "base: {'*': [counted]}");
    fleet.write('pillar/counted.sls', `a: {{ salt['cmd.retcode'](${note}, python_shell=True) }}`);
    fleet.write('salt/top.sls', "base: {'*': [one]}");
    fleet.write('salt/one.sls', 'include: [two]\none: {test.nop: [fire_event: True]}');
    fleet.write('salt/two.sls', `${fleet.path('out')}-{{ grains['id'] }}: {file.managed: [source: salt://top.sls]}`);
    const roots = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
    const minions = { remote: {}, local: { ...roots, file_client: 'local', use_master_when_local: true } };

    async function count(id, settings) {
      await fleet.startMinion(id, { ...settings, state_events: true });
      // Once this has returned, the compile that the minion's start asked for is over.
      await fleet.job(id, 'pillar.get', 'a');
      const folder = fleet.path(id, 'etc');
      const { socket } = minionPaths(loadMinionConfig(folder));
      renameSync(socket, `${socket}2`);
      let connections = 0;
      const counter = createServer((client) => {
        connections++;
        const daemon = connect(`${socket}2`);
        client
          .on('error', () => {})
          .pipe(daemon.on('error', () => {}))
          .pipe(client);
      });
      onTestFinished(() => void counter.close());
      await once(counter.listen(socket), 'listening');
      const compiles = () => readFileSync(`${fleet.path('compiles')}-${id}`).length;
      const counted = async (run) => {
        const before = [compiles(), connections];
        return { code: await run(), compiles: compiles() - before[0], connections: connections - before[1] };
      };
      const job = (...args) => counted(async () => (await fleet.job(id, 'state.apply', ...args))[id].retcode);
      const call = () => counted(async () => (await fleet.run('salt-call', '-c', folder, 'state.apply')).code);
      return [await job(), await job('one'), await call()];
    }

    const [asJob, asCall] = [1, 0].map((connections) => ({ code: 0, compiles: 1, connections }));
    const expected = [asJob, asJob, asCall];
    expect(await Promise.all(Object.entries(minions).map((entry) => count(...entry)))).toEqual([expected, expected]);
  });

  test('a pillar refresh while the master is away takes effect when it is back', async ({ expect, onTestFinished }) => {
    const files = { 'pillar/top.sls': "base: {'*': [p]}", 'pillar/p.sls': 'n: 1' };
    const fleet = await startFleet({ files, minions: ['a'] }, onTestFinished);
    const held = async () => (await fleet.job('a', 'pillar.get', 'n')).a.return;
    expect(await held()).toBe(1);
    await fleet.master.stop();
    fleet.write('pillar/p.sls', 'n: 2');
    expect((await fleet.run('salt-call', '-c', fleet.path('a/etc'), '--local', 'saltutil.refresh_pillar')).code).toBe(
      0,
    );
    await fleet.startMaster();
    await waitFor(
      async () => (await held()) === 2,
      () => 'the minion kept its old pillar',
    );
  });

  test.for([
    ['master_type: disable', { master_type: 'disable' }],
    ['file_client: local', { file_client: 'local' }],
    ['a master that cannot be reached', { file_client: 'remote', master: '127.0.0.1', master_port: 1 }],
  ])(
    'with %s, refreshes from the first instant of start-up all succeed',
    async ([, settings], { expect, onTestFinished }) => {
      const files = {
        'pillar/top.sls': "base: {'*': [p]}",
        'pillar/p.sls': 'n: 1',
        'salt/a.sls': 'a{{ pillar.n }}: test.nop',
      };
      const { fleet, call } = masterless(files, onTestFinished, { log_level: 'info', ...settings });
      const daemon = fleet.launch('salt-minion');
      const refreshes = ['modules', 'pillar', 'grains'].map((what) => `saltutil.refresh_${what}`);
      for (let round = 0; round < 3; round++) {
        const results = await Promise.all(refreshes.map((fun) => call('--local', fun)));
        expect(results).toMatchObject(refreshes.map(() => ({ code: 0, returned: true })));
      }
      expect(Object.keys(byId((await call('--local', 'state.apply', 'a')).returned))).toEqual(['a1']);
      expect(await daemon.stop()).toMatchObject({
        code: 0,
        stderr: expect.not.stringMatching(/"level":(50|60|"error"|"fatal")/),
      });
    },
  );
});

test('salt-call names each state and each command at the level info, without secrets', async ({
  expect,
  onTestFinished,
}) => {
  const sls = `greet: {cmd.run: [name: echo hello, unless: test -e /nowhere]}
quiet: {cmd.run: [name: echo swordfish, no_log: True]}`;
  const { stderr } = await masterless({ 'salt/app.sls': sls }, onTestFinished).call('-l', 'info', 'state.apply', 'app');
  expect(
    stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).msg),
  ).toEqual([
    'Running state cmd.run: greet',
    'Running command: test -e /nowhere',
    'Running command: echo hello',
    'Finished state greet',
    'Running state cmd.run: quiet',
    'Running command: **********',
    'Finished state quiet',
  ]);
});

test('without a daemon, a job is scheduled for a time as typed, and run_job runs it', async ({
  expect,
  onTestFinished,
}) => {
  const { fleet, call } = masterless({}, onTestFinished);
  await call('schedule.add', 'nightly', 'function=file.touch', `job_args=[${fleet.path('ran')}]`, 'when=16:10');
  expect((await call('schedule.job_status', 'nightly')).returned).toMatchObject({
    when: '16:10',
    _next_fire_time: expect.stringMatching(/T16:10:00$/),
  });
  expect([(await call('schedule.run_job', 'nightly')).code, existsSync(fleet.path('ran'))]).toEqual([0, true]);
});

test('a template is imported by its absolute path only within the roots', async ({ expect, onTestFinished }) => {
  const importing = (path) => `{% from '@T@/${path}' import word %}{{ word }}: test.nop`;
  const files = {
    'salt/map.jinja': "{% set word = 'inside' %}",
    'salted.jinja': "{% set word = 'outside' %}",
    'salt/a.sls': importing('salt/map.jinja'),
    'salt/b.sls': importing('salted.jinja'),
    'salt/c.sls': importing('salt/../salted.jinja'),
  };
  const { call } = masterless(files, onTestFinished);
  expect(Object.keys((await call('state.show_sls', 'a')).returned)).toEqual(['inside']);
  expect([(await call('state.show_sls', 'b')).code, (await call('state.show_sls', 'c')).code]).toEqual([1, 1]);
});
