import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Fleet, plain, until } from '../support/fleet.ts';
import { isAlive } from '../support/signals.ts';

/** One thread waits on the bus while the other fires. */
const RELAY = `
import os, subprocess, threading
import salt.utils.event

def start(prefix):
    role = __opts__["__role"]
    def fire(tag, data):
        if role == "master":
            salt.utils.event.get_master_event(__opts__, __opts__["sock_dir"], listen=False).fire_event(data, tag)
        else:
            salt.utils.event.get_event("minion", opts=__opts__, listen=False).fire_master(data, tag)
    bus = salt.utils.event.get_event(role, opts=__opts__)
    hello = {"pids": [os.getpid(), os.getppid(), subprocess.Popen(["sleep", "600"]).pid], "team": __pillar__.get("team")}
    hello["sum"] = __runners__["test.arg"](1)["args"] if role == "master" else __salt__["test.echo"]("x")
    threading.Timer(0.2, fire, (prefix + "/hello", hello)).start()
    for event in bus.iter_events(tag="ask/", full=True):
        if event["tag"] == "ask/crash":
            raise RuntimeError("asked to")
        fire(prefix + "/heard", {"tag": event["tag"], "n": event["data"]["n"]})
`;

const SPINNER = `
import { writeFileSync } from 'node:fs';
import { defineEngine } from 'muster/module';
export default defineEngine({ name: 'spinner', async start(settings) { writeFileSync(settings.get('file'), String(process.pid)); for (;;); } });`;

const COUNTER = `
import salt.utils.beacons

def validate(config):
    return "step" in salt.utils.beacons.list_to_dict(config), "it needs a step"

def beacon(config):
    settings = salt.utils.beacons.list_to_dict(config)
    __context__["sum"] = __context__.get("sum", 0) + settings["step"]
    return [{"tag": "VERSION", "sum": __context__["sum"], "settings": settings, "team": __pillar__["team"]}]

def close(config):
    open(__opts__["root_dir"] + "/closed-VERSION", "w").close()
`;

const CLIENTS = `
import salt.client, salt.config, salt.runner, salt.utils.event, salt.wheel

local = salt.client.LocalClient()

def jobs():
    jid = local.cmd_async("web1", "test.echo", ["later"])
    return {
        "cmd": local.cmd("*", "test.arg", [1, "a=b"], kwarg={"c": [2]})["web1"]["kwargs"]["a"],
        "absent": local.cmd(["web1", "nokey"], "test.ping", tgt_type="list"),
        "full": local.cmd("web1", "cmd.retcode", ["exit 3"], full_return=True)["web1"]["retcode"],
        "several": local.cmd("web1", ["test.true", "test.echo"], [[], ["x"]]),
        "nobody": [local.cmd("none*", "test.ping"), local.cmd_async("none*", "test.ping")],
        "async": [each["web1"]["ret"] for each in local.get_cli_returns(jid, ["web1"])],
        "iter": [list(each) for each in local.cmd_iter("*", "test.ping")],
        "noblock": [each and each["web1"]["ret"] for each in local.cmd_iter_no_block("web1", "test.sleep", [0.3])][-2:],
        "batch": list(local.cmd_batch("*", "test.echo", ["b"], batch="50%")),
    }

def secret():
    return {"got": local.cmd("web1", "pillar.get", ["team"])["web1"]}

def others(minion_file):
    opts = salt.config.master_config(__opts__["conf_file"])
    bus = salt.utils.event.get_event("master", sock_dir=opts["sock_dir"], opts=opts)
    runner, wheel = salt.runner.RunnerClient(opts), salt.wheel.WheelClient(opts)
    bus.subscribe("own/first")
    started = runner.cmd_async({"fun": "test.arg", "arg": [5]})
    for tag in ("own/first", "own/second"):
        bus.fire_event({"of": tag}, tag)
    return {
        "runner": runner.cmd("test.arg", ["1", "a=2"], print_event=False)["args"],
        "sync": runner.cmd_sync({"fun": "manage.present"}),
        "async": started["tag"] == "salt/run/" + started["jid"],
        "wheel": wheel.cmd_sync({"fun": "key.list_all"})["data"]["return"]["minions"],
        "events": [bus.get_event(tag=tag)["of"] for tag in ("own/second", "own/first")],
        "none": bus.get_event(wait=0.05, tag="never"),
        "caller": salt.client.Caller(minion_file).cmd("test.arg", "1", "a=b", 2, x={"y": None})["args"],
    }

def as_user(password, fun, more={}):
    return local.cmd("web1", fun, eauth="sharedsecret", username="ada", password=password, **more)
`;

const fleet = new Fleet();
const first = (tag, isWanted = () => true) => until(tag, () => fleet.tagged(tag).find(isWanted));
const onMinion = async (fun, ...arg) => (await fleet.job('web1', fun, ...arg)).web1.return;

beforeAll(async () => {
  fleet.write('engines/relay.py', RELAY);
  fleet.write('salt/_engines/spinner.ts', SPINNER);
  fleet.write('salt/_runners/clients.py', CLIENTS);
  fleet.write(
    'salt/_modules/own.py',
    'import salt.client\ndef id():\n    return salt.client.Caller().cmd("grains.get", "id")',
  );
  fleet.write('salt/_beacons/counter.py', COUNTER.replaceAll('VERSION', 'one'));
  fleet.write('pillar/top.sls', "base: {'*': [p]}");
  fleet.write('pillar/p.sls', 'team: bakery');
  fleet.write(
    'feed.sh',
    `echo '{"tag": "feed/a", "data": {"n": 1}}' >/dev/stdout; echo '{oops'; echo run >>${fleet.path('runs')}`,
  );
  const engines_dirs = [fleet.path('engines')];
  await fleet.configure({
    engines_dirs,
    engines: [
      { relay: { prefix: 'master' } },
      { script: { cmd: `sh ${fleet.path('feed.sh')}`, interval: 0.1, onchange: true } },
    ],
    sharedsecret: 'sesame',
    external_auth: { sharedsecret: { ada: ['test.ping'] } },
  });
  await fleet.startMaster();
  await fleet.startMinion('web1', { engines_dirs, engines: { second: { engine_module: 'relay', prefix: 'minion' } } });
  await Promise.all([onMinion('saltutil.sync_all'), fleet.runner('saltutil.sync_runners')]);
}, 60_000);
afterAll(() => fleet.close());

describe("Python's clients", () => {
  test('run jobs', async () => {
    expect(await fleet.runner('clients.jobs')).toEqual({
      cmd: 'b',
      absent: { web1: true, nokey: false },
      full: 3,
      several: { web1: { 'test.true': true, 'test.echo': 'x' } },
      nobody: [{}, 0],
      async: ['later'],
      iter: [['web1']],
      noblock: [null, true],
      batch: [{ web1: 'b' }],
    });
  });

  test('run runners, wheel functions and calls, and use the bus', async () => {
    expect(await fleet.runner('clients.others', fleet.path('web1/etc/minion'))).toEqual({
      runner: [1],
      sync: ['web1'],
      async: true,
      wheel: ['web1'],
      events: ['own/second', 'own/first'],
      none: null,
      caller: ['1', 'a=b', 2],
    });
    expect(await onMinion('own.id')).toBe('web1');
  });

  test("keep a secret return out of the runner's event", async () => {
    const { jid, result } = await fleet.client.runner({ fun: 'clients.secret' });
    expect(plain(result.return)).toEqual({ got: 'bakery' });
    expect((await first(`salt/run/${jid}/ret`)).return).toEqual({ got: '**********' });
  });

  test("have only a user's rights when they give credentials", async () => {
    expect(await fleet.runner('clients.as_user', 'sesame', 'test.ping')).toEqual({ web1: true });
    expect(await fleet.runner('clients.as_user', 'sesame', 'test.true')).toMatch(/SaltClientError: ada may not run/);
    const elsewhere = { ret: 'rawfile_json', ret_kwargs: { filename: fleet.path('not-theirs') } };
    expect(await fleet.runner('clients.as_user', 'sesame', 'test.ping', elsewhere)).toMatch(
      /may not run.*returner.kwargs/,
    );
    expect(await fleet.runner('clients.as_user', 'sesame', 'test.ping', { test: true })).toMatch(/put it in kwarg/);
    expect(await fleet.runner('clients.as_user', 'wrong', 'test.ping')).toMatch(/SaltClientError/);
  });
});

describe('beacons', () => {
  test('a custom one is validated, remembers, takes up new code and is closed', async () => {
    expect(await onMinion('beacons.add', 'counter', [{ interval: 1 }])).toMatchObject({
      result: false,
      comment: expect.stringContaining('needs a step'),
    });
    await onMinion('beacons.add', 'tally', [{ beacon_module: 'counter' }, { step: 2 }, { interval: 0.1 }]);
    expect(await first('salt/beacon/web1/tally/one', ({ sum }) => sum === 4)).toMatchObject({
      id: 'web1',
      team: 'bakery',
      settings: { step: 2, _beacon_name: 'tally' },
    });
    fleet.write('salt/_beacons/counter.py', COUNTER.replaceAll('VERSION', 'two'));
    expect(await onMinion('saltutil.sync_beacons')).toEqual(['beacons.counter']);
    expect((await first('salt/beacon/web1/tally/two')).sum).toBe(2);
    expect(existsSync(fleet.path('web1/closed-one'))).toBe(true);
    await onMinion('beacons.delete', 'tally');
    await until('it is closed', () => existsSync(fleet.path('web1/closed-two')));
  });

  test("status and cert_info report in Salt's shapes", async () => {
    const [soon, late] = [10, 100].map((days) => {
      const path = fleet.path(`${days}.pem`);
      const options = `req -x509 -newkey ed25519 -nodes -keyout ${path}.key -set_serial 7 -days ${days} -addext subjectAltName=DNS:a.example`;
      execFileSync('openssl', [...options.split(' '), '-subj', '/O=Shop, Inc/CN=web', '-out', path], {
        stdio: 'ignore',
      });
      return path;
    });
    await onMinion('beacons.add', 'cert_info', [{ files: ['/no/such.pem', soon, late] }, { run_once: true }]);
    await onMinion('beacons.add', 'status', [{ loadavg: ['1-min'] }, { cpustats: ['all'] }, { interval: 600 }]);
    expect((await first('salt/beacon/web1/cert_info/')).certificates).toEqual([
      expect.objectContaining({
        cert_path: soon,
        subject: 'O="Shop, Inc",CN="web"',
        issuer_dict: { O: 'Shop, Inc', CN: 'web' },
        notAfter: expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ$/),
        notBefore_raw: expect.stringMatching(/^\d{14}Z$/),
        serial_number: 7,
        signature_algorithm: 'ED25519',
        version: 2,
        has_expired: false,
        extensions: expect.arrayContaining([
          { ext_name: 'subjectAltName', ext_data: 'DNS:a.example' },
          { ext_name: 'basicConstraints', ext_data: 'CA:TRUE' },
        ]),
      }),
    ]);
    const { data } = await until('a status', () =>
      fleet.events.find(({ tag }) => /^salt\/beacon\/web1\/status\/\d{4}-.*T/.test(tag)),
    );
    expect(data.data).toMatchObject({
      loadavg: { '1-min': expect.any(Number) },
      cpustats: { cpu: { idle: expect.any(Number) } },
    });
  });
});

describe('engines', () => {
  test('script fires each changed line, and logs one that it cannot read once', async () => {
    await until('three runs', () => readFileSync(fleet.path('runs'), 'utf8').split('\n').length > 3);
    await fleet.catchUp();
    expect(fleet.tagged('feed/a')).toEqual([
      { n: 1, id: expect.stringMatching(/_master$/), _stamp: expect.any(String) },
    ]);
    expect(fleet.master.stderr.match(/line that was not fired/g)).toHaveLength(1);
  });

  test("listen to and fire on their daemon's bus", async () => {
    expect((await first('master/hello')).sum).toEqual([1]);
    expect((await first('minion/hello')).data).toMatchObject({ sum: 'x', team: 'bakery' });
    await fleet.client.fireEvent('ask/master', { n: 1 });
    await onMinion('event.fire', { n: 2 }, 'ask/minion');
    expect(await first('master/heard')).toMatchObject({ tag: 'ask/master', n: 1 });
    expect((await first('minion/heard')).data).toEqual({ tag: 'ask/minion', n: 2 });
  });

  test('one that fails is logged, cleared away and started again', async () => {
    const { pids } = await first('master/hello');
    await fleet.client.fireEvent('ask/crash', {});
    await until('a second start', () => fleet.tagged('master/hello')[1]);
    expect(fleet.master.stderr).toMatch(/The engine relay is not running.*RuntimeError: asked to/);
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test('end with a daemon that is killed, even in an endless loop, which presence does not wait for', async () => {
    const { pids } = (await first('minion/hello')).data;
    await fleet.minions.web1.stop('SIGKILL');
    await until("the minion's engine has ended", () => !pids.some(isAlive));
    await fleet.startMinion('web1', { engines: [{ spinner: { file: fleet.path('spinning') } }] });
    const spinner = await until('it spins', () => Number(readFileSync(fleet.path('spinning'), 'utf8')));
    expect(await onMinion('test.ping')).toBe(true);
    await Promise.all([fleet.minions.web1.stop('SIGKILL'), fleet.master.stop('SIGKILL')]);
    await until('all have ended', () => ![spinner, ...fleet.tagged('master/hello')[1].pids].some(isAlive));
  });
});
