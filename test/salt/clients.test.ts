import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { pack, unpack } from '@muster/salt-link';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Request } from 'zeromq';
import { BIN, Fleet, launch, plain, until } from '../support/fleet.ts';
import { RELEASES, saltCommand } from './support.ts';

const PRELUDE = `
import json, os, subprocess, sys
import salt.client, salt.config, salt.runner, salt.utils.event, salt.wheel
opts = salt.config.client_config(os.environ["SALT_CONFIG_DIR"] + "/master")
bus = lambda: salt.utils.event.get_master_event(opts, opts["sock_dir"], listen=True)
local = lambda: salt.client.LocalClient(mopts=opts)
ada, bob = ({"eauth": "file", "username": name, "password": name + "-pw"} for name in ("ada", "bob"))
def show(*values): print(json.dumps(values), flush=True)
def raised(call):
    try: return call()
    except Exception as error: return type(error).__name__
`;
const [CACHE, SOCKETS] = ['cache', 'run'].map((name) => `master/var/${name}/salt/master`);

describe.each(RELEASES)('Salt %s', (release) => {
  const fleet = new Fleet();
  const salt_clients = Number(release);
  const python = saltCommand(release, 'python');
  const program = (code, before = []) => {
    const [command, ...args] = [...before, python, '-c', PRELUDE + code];
    return fleet.launch(command, args);
  };
  async function answerOf(running) {
    const { code, stdout, stderr } = await running.done;
    expect(code, stderr).toBe(0);
    expect(stderr).not.toContain('Returner unavailable');
    return JSON.parse(stdout.trimEnd().split('\n').at(-1));
  }
  const ask = (code, before) => answerOf(program(code, before));

  beforeAll(async () => {
    fleet.write('users', 'ada:ada-pw\nbob:bob-pw\n');
    fleet.write('pillar/top.sls', "base: {'*': [db]}");
    fleet.write('pillar/db.sls', 'password: s3cret-value');
    const file = { '^filename': fleet.path('users'), ada: ['@runner', '@wheel'], bob: [{ web1: ['test.*'] }] };
    await fleet.configure({
      salt_clients,
      timeout: 2,
      gather_job_timeout: 1,
      external_auth: { file },
      publisher_acl: { games: [{ web1: ['test.*'] }] },
    });
    await fleet.startMaster();
    await Promise.all(['web1', 'db1'].map((id) => fleet.startMinion(id, { salt_clients })));
  });
  afterAll(() => fleet.close());

  test('LocalClient runs jobs in each of its ways', async () => {
    const [cmd, several, none, iter, batch, [jid, returned], stray] = await ask(`
client, events = local(), bus()
jid = client.cmd_async("db1", "test.echo", ["later"], metadata={"ticket": 7})
show(
    client.cmd("web1", "test.arg", [1.0, "n=2"], kwarg={"word": "Zürich"}),
    client.cmd("db1", ["test.ping", "test.echo"], [[], ["x"]]),
    client.cmd("nobody", "test.ping"),
    sorted(next(iter(each)) for each in client.cmd_iter("*", "test.ping")),
    sorted(client.cmd_batch("*", "grains.get", ["id"], batch="1"), key=list),
    [jid, events.get_event(wait=30, tag=f"salt/job/{jid}/ret/db1")],
    raised(lambda: client.cmd("*", "state.apply", test=True)),
)`);
    expect(cmd).toMatchObject({ web1: { args: [1], kwargs: { n: 2, word: 'Zürich' } } });
    expect([several, none, iter]).toEqual([{ db1: { 'test.ping': true, 'test.echo': 'x' } }, {}, ['db1', 'web1']]);
    expect(batch).toEqual([{ db1: 'db1' }, { web1: 'web1' }]);
    expect(returned).toMatchObject({ jid, return: 'later', metadata: { ticket: 7 } });
    // Salt would drop the keyword, and run the states for real.
    expect(stray).toBe('SaltClientError');
  });

  test('a job that outlasts the timeout is waited for, also by a user who may not ask about jobs', async () => {
    expect(await ask('show(local().cmd("web1", "test.sleep", [5], **bob))')).toEqual([{ web1: true }]);
  });

  test('the program that starts a job gets its whole return, and another listener the masked one', async () => {
    const listener = program(`
events = bus()
show("listening")
show(next(e["data"]["return"] for e in events.iter_events(tag="salt/job/", full=True) if "/ret/" in e["tag"]))`);
    await until('it listens', () => listener.stdout.includes('listening'));
    const starter = await ask(`
client = local()
secret = client.cmd("db1", "pillar.get", ["password"])
show(secret, len(client.cmd("db1", "cmd.run", ["head -c 1500000 /dev/zero | tr -c x x"], timeout=120)["db1"]))`);
    expect(starter).toEqual([{ db1: 's3cret-value' }, 1_500_000]);
    expect(await answerOf(listener)).toEqual(['**********']);
  });

  test('the runner and wheel clients run and are refused by their login', async () => {
    const [present, args, started, keys, wheelJob, ...refusals] = await ask(`
runner, wheel, events = salt.runner.RunnerClient(opts), salt.wheel.WheelClient(opts), bus()
job = runner.cmd_async({"fun": "test.arg", "arg": ["later"], **ada})
show(
    runner.cmd_sync({"fun": "manage.present", **ada}),
    runner.cmd_sync({"fun": "test.arg", "arg": ["a"], "n": 1, **ada}),
    events.get_event(wait=30, tag=job["tag"] + "/ret")["return"],
    wheel.cmd_sync({"fun": "key.list_all", **ada})["data"],
    sorted(wheel.cmd_async({"fun": "key.finger", "match": "web1", **ada})),
    raised(lambda: runner.cmd_sync({"fun": "manage.present", **bob})),
    raised(lambda: wheel.cmd_sync({"fun": "key.delete", "match": "*", **ada, "password": "no"})),
    raised(lambda: wheel.cmd_sync({"fun": "key.delete", "match": "*"})),
    raised(lambda: local().cmd("*", "test.ping", **bob)),
    raised(lambda: local().cmd("web1", "saltutil.find_job", [job["jid"]], **bob)),
)`);
    expect([present, args, started]).toMatchObject([
      ['db1', 'web1'],
      { args: ['a'], kwargs: { n: 1 } },
      { args: ['later'] },
    ]);
    expect([keys, wheelJob]).toMatchObject([{ success: true, return: { minions: ['db1', 'web1'] } }, ['jid', 'tag']]);
    const [eauth, denied] = ['EauthAuthenticationError', 'AuthorizationError'];
    expect(refusals).toEqual([eauth, eauth, 'AuthenticationError', denied, denied]);
    await expect.poll(() => fleet.events.map(({ data }) => data.fun)).toContain('wheel.key.finger');
  });

  test('events go both ways on both buses, with their types', async () => {
    const [onMaster, onMinion] = await ask(`
minion = salt.config.minion_config("${fleet.path('web1/etc/minion')}")
events, own = bus(), salt.utils.event.get_event("minion", sock_dir=minion["sock_dir"], opts=minion, listen=True)
events.fire_event({"values": [1.0, b"\\xff", "é", 2**40, None]}, "cmdb/changed")
own.fire_event({"n": 1}, "app/local")
own.fire_master({"n": 2}, "app/up")
show(repr(events.get_event(wait=30, tag="cmdb/")["values"]), own.get_event(wait=30, tag="app/local")["n"])`);
    expect([onMaster, onMinion]).toEqual(["[1.0, b'\\xff', 'é', 1099511627776, None]", 1]);
    await expect.poll(() => fleet.tagged('app/up')).toMatchObject([{ id: 'web1', data: { n: 2 } }]);
    expect(fleet.tagged('app/local')).toEqual([]);
  });

  test.runIf(process.getuid() === 0)('another user runs and sees only what the access list allows', async () => {
    chmodSync(fleet.root, 0o755);
    // Python may be installed where only root can read.
    const mayRead = ['--inh-caps=+dac_read_search', '--ambient-caps=+dac_read_search'];
    const as = (user) => [
      '/usr/bin/setpriv',
      '--reuid',
      user,
      '--regid',
      '65534',
      '--clear-groups',
      ...mayRead,
      'env',
      'HOME=/',
    ];
    const listener = program(
      `
events, client = bus(), local()
show(client.cmd("web1", "test.ping"), raised(lambda: client.cmd("db1", "test.ping")), events.fire_event({}, "forged"))
seen = []
for event in events.iter_events(full=True):
    if "return" in event["data"]: seen.append([event["data"]["id"], event["data"]["return"]])
    if event["data"].get("return") == "last": break
show(*seen)`,
      as('games'),
    );
    await until('it has run its jobs', () => listener.stdout.includes('\n'));
    expect(JSON.parse(listener.stdout)).toEqual([{ web1: true }, 'AuthorizationError', false]);
    await fleet.job('*', 'grains.get', 'id');
    await fleet.job('db1', 'test.echo', 'hidden');
    await fleet.job('web1', 'test.echo', 'last');
    expect(await answerOf(listener)).toEqual([
      ['web1', true],
      ['web1', 'last'],
    ]);
    expect(
      await ask(
        'show(local().cmd("web1", "test.ping", **bob), raised(lambda: local().cmd("*", "test.ping")))',
        as('list'),
      ),
    ).toEqual([{ web1: true }, 'AuthenticationError']);
  });

  test('behind the door are only three commands, and no name counts without its key', async () => {
    async function send(load) {
      const socket = new Request({ linger: 0 });
      onTestFinished(() => socket.close());
      socket.connect(`tcp://127.0.0.1:${fleet.ports.ret_port}`);
      const dropped = new Promise((resolve) => socket.events.on('disconnect', () => resolve('dropped')));
      await socket.send(pack({ enc: 'clear', load }));
      return Promise.race([
        dropped,
        socket.receive().then(
          ([reply]) => plain(unpack(reply)),
          () => {},
        ),
      ]);
    }
    const job = { cmd: 'publish', tgt: '*', fun: 'cmd.run', arg: [`touch ${fleet.path('planted')}`], user: 'root' };
    for (const more of [{}, { key: '' }, { key: 'guess', user: 'sudo_root' }, { kwargs: { token: '../../users' } }])
      expect(await send({ ...job, ...more })).toMatchObject({ error: { name: 'AuthenticationError' } });
    for (const cmd of ['_prep_auth_info', '_send_pub', 'mk_token', 'get_token', 'ping', 'constructor'])
      expect(await send({ ...job, cmd })).toBe('dropped');
    expect(existsSync(fleet.path('planted'))).toBe(false);
  });

  test('a client outlives a restart, and a master that stops leaves no stand-in', async () => {
    const client = program(`
import time
client = local()
show(client.cmd("web1", "test.ping"))
while not os.path.exists("${fleet.path('restarted')}"): time.sleep(0.05)
show(client.cmd_async("web1", "test.ping").isdigit())`);
    await until('its first job has run', () => client.stdout.includes('web1'));
    await fleet.master.stop();
    const left = (folder) =>
      existsSync(fleet.path(folder)) ? readdirSync(fleet.path(folder), { recursive: true }) : [];
    expect(left(`${CACHE}/jobs`).filter((name) => name.includes('/'))).toEqual([]);
    expect([
      ...left('master/etc/salt/pki/master/minions'),
      ...left(SOCKETS).filter((name) => name.endsWith('.ipc')),
    ]).toEqual([]);
    await fleet.startMaster();
    fleet.write('restarted', '');
    expect(await answerOf(client)).toEqual([true]);
  });
});

test('the recorded cases of the Python clients pass', async () => {
  const script = join(BIN, '../../test/compat/run.ts');
  const env = { SALT_PYTHON: saltCommand('3006', 'python') };
  const { stdout } = await launch('../../node_modules/.bin/tsx', [script, 'fleet-python-clients'], { env }).done;
  expect(stdout).toBe('8 passed, 0 failed\n');
});

test('the sockets and the key of a Salt that is running are left alone, and a minion takes them over once they are free', async () => {
  const fleet = new Fleet();
  onTestFinished(() => fleet.close());
  async function occupy(name) {
    mkdirSync(dirname(fleet.path(name)), { recursive: true });
    const server = createServer((socket) => socket.on('error', () => {}).end('salt')).listen(fleet.path(name));
    await once(server, 'listening');
    onTestFinished(() => void server.close());
    return { server, answer: async () => String((await once(connect(fleet.path(name)), 'data'))[0]) };
  }
  fleet.write(`${CACHE}/.root_key`, "Salt's");
  const atMaster = await occupy(`${SOCKETS}/master_event_pull.ipc`);
  await fleet.configure({ salt_clients: 3008 });
  expect(await fleet.run('salt-master')).toMatchObject({ code: 1, stderr: expect.stringContaining('probably Salt') });
  expect([await atMaster.answer(), readFileSync(fleet.path(CACHE, '.root_key'), 'utf8')]).toEqual(['salt', "Salt's"]);

  const stem = 'web1/var/run/salt/minion/minion_event_659a7fb2af';
  const atMinion = await occupy(`${stem}_pub.ipc`);
  const minion = fleet.launchMinion('web1', { salt_clients: 3008 });
  await expect.poll(() => minion.stderr).toContain('probably Salt');
  expect(await atMinion.answer()).toBe('salt');
  atMinion.server.close();
  await expect.poll(() => statSync(fleet.path(`${stem}_pull.ipc`)).mode & 0o777).toBe(0o600);
});
