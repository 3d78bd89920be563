import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Fleet, until } from '../support/fleet.ts';
import { signalChild } from '../support/signals.ts';

/** Waits while the file `hold` exists, and fails while `fail` does. */
const LEDGER = `
import json, os, time
import salt.returners

def _write(name, entry):
    root = __opts__["root_dir"]
    while os.path.exists(root + "/hold"):
        open(root + "/held", "w").close()
        time.sleep(0.02)
    if os.path.exists(root + "/fail"):
        raise OSError("the ledger is closed")
    with open(root + "/" + name, "a") as out:
        out.write(json.dumps(entry) + "\\n")

def returner(ret):
    "Notes a return."
    __context__["count"] = __context__.get("count", 0) + 1
    options = salt.returners.get_returner_options("ledger", ret, {"book": "book"}, __salt__=__salt__, __opts__=__opts__)
    _write("ledger", dict(ret, options=options, count=__context__["count"]))

def event_return(events):
    for event in events:
        _write("events", event)
`;

const SCRIPTED = `
import { appendFileSync } from 'node:fs';
import { defineReturner } from 'muster/module';
export default defineReturner({
  name: 'scripted',
  returner(ret, { config }) {
    while (ret.get('return') === 'spin');
    appendFileSync(config.root_dir + '/scripted', JSON.stringify({ jid: ret.get('jid') }) + '\\n');
  },
});`;

const fleet = new Fleet();
const linesOf = (path) =>
  existsSync(fleet.path(path))
    ? readFileSync(fleet.path(path), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
    : [];
const lineOf = (path, isWanted) => until(`a line in ${path}`, () => linesOf(path).find(isWanted));
const errorOf = (jid) => until(`an error for ${jid}`, () => fleet.tagged(`muster/job/${jid}/returner/web1`)[0]);
const run = (fun, arg, more) => fleet.client.run({ tgt: 'web1', calls: [{ fun, arg }], ...more });

beforeAll(async () => {
  fleet.write('salt/_returners/ledger.py', LEDGER);
  fleet.write('salt/_returners/scripted.ts', SCRIPTED);
  fleet.write('pillar/top.sls', "base: {'*': [p]}");
  fleet.write('pillar/p.sls', 'db: hunter22\nledger: {book: blue}\naudit.ledger.book: red');
  fleet.write(
    'salt/react.sls',
    'again: {local.test.echo: [tgt: web1, arg: [reacted], ret: ledger, ret_config: audit]}',
  );
  await fleet.configure({
    event_return: ['ledger', 'rawfile_json'],
    event_return_whitelist: ['shop/*'],
    event_return_blacklist: ['*/noise'],
    'rawfile_json.filename': fleet.path('raw-master'),
    reactor: [{ 'test/react': ['salt://react.sls'] }],
    schedule: {
      once: {
        function: 'test.arg',
        args: [7],
        days: 1,
        run_on_start: true,
        returner: 'rawfile_json',
        return_kwargs: { filename: fleet.path('raw-schedule') },
      },
    },
  });
  await fleet.startMaster();
  await fleet.startMinion('web1', {
    'rawfile_json.filename': fleet.path('raw'),
    custom_module_timeout: 5,
    disable_returners: ['barred'],
  });
  await fleet.job('web1', 'saltutil.sync_returners');
}, 60_000);
afterAll(() => fleet.close());

describe("a job's returners", () => {
  test.each([
    ['in the daemon', 'test.echo', ['kept'], 'kept'],
    ['under a supervisor', 'cmd.run', ['echo plain'], 'plain'],
    ['by a deputy', 'cmd.run', ['printf %300000s x'], `${' '.repeat(299_999)}x`],
    ['in Node', 'file.directory_exists', ['/'], true],
  ])('get a return that was made %s', async (_, fun, arg, value) => {
    const { jid } = await run(fun, arg, { ret: 'rawfile_json,ledger,scripted' });
    const expected = { id: 'web1', jid, fun, fun_args: arg, return: value, retcode: 0, success: true };
    expect(await lineOf('raw', (line) => line.jid === jid)).toMatchObject(expected);
    expect(await lineOf('web1/ledger', (line) => line.jid === jid)).toMatchObject({
      ...expected,
      options: { book: 'blue' },
    });
    await lineOf('web1/scripted', (line) => line.jid === jid);
    expect(linesOf('web1/ledger').at(-1).count).toBe(linesOf('web1/ledger').length);
    expect(statSync(fleet.path('raw')).mode & 0o007).toBe(0);
  });

  test('see secrets masked, and only a custom one gets its own password', async () => {
    const salt = await fleet.run(
      'salt',
      'web1',
      'pillar.get',
      'db',
      '--return=rawfile_json,ledger',
      '--return_kwargs={password: sesame77}',
    );
    expect(salt.stdout).toContain('hunter22');
    const isIt = ({ fun }) => fun === 'pillar.get';
    expect(await lineOf('raw', isIt)).toMatchObject({ return: '**********', ret_kwargs: { password: '**********' } });
    const { jid, ...line } = await lineOf('web1/ledger', isIt);
    expect(line).toMatchObject({ return: '**********', options: { password: 'sesame77' } });
    await fleet.catchUp();
    expect(
      JSON.stringify([fleet.events, await fleet.runner('jobs.list_job', jid), await fleet.runner('audit.list')]),
    ).not.toContain('sesame77');
  });

  test('that are missing, fail or hang cost the master nothing, and are reported', async () => {
    const salt = await fleet.run('salt', 'web1', 'test.ping', '--return=nosuch,barred');
    expect(salt).toMatchObject({ code: 0, stdout: 'web1:\n    True\n' });
    expect(salt.stderr).toMatch(/nosuch did not get the return: there is no returner.*\n.*barred by disable_returners/);

    const spinning = await run('test.echo', ['spin'], { ret: 'scripted,ledger' });
    const next = await run('test.echo', ['next'], { ret: 'scripted' });
    await lineOf('web1/ledger', ({ jid }) => jid === spinning.jid);
    fleet.write('web1/fail', '');
    expect((await errorOf((await run('test.ping', [], { ret: 'ledger' })).jid)).error).toContain(
      'OSError: the ledger is closed',
    );
    rmSync(fleet.path('web1/fail'));
    expect((await errorOf(spinning.jid)).error).toContain('custom_module_timeout');
    await lineOf('web1/scripted', ({ jid }) => jid === next.jid);
  });

  test('get what waited for them, and the return of an adopted job, after the daemon was killed', async () => {
    fleet.write('web1/hold', '');
    const waiting = [await run('test.ping', [], { ret: 'ledger' }), await run('test.true', [], { ret: 'ledger' })];
    const command = `touch ${fleet.path('begun')}; while [ -e ${fleet.path('web1/hold')} ]; do sleep 0.05; done`;
    const adopted = await fleet.client.publish({
      tgt: 'web1',
      calls: [{ fun: 'cmd.run', arg: [command] }],
      ret: 'ledger',
    });
    await until('both wait', () => existsSync(fleet.path('web1/held')) && existsSync(fleet.path('begun')));
    await fleet.minions.web1.stop('SIGKILL');
    await fleet.startMinion('web1');
    rmSync(fleet.path('web1/hold'));
    await lineOf('web1/ledger', ({ jid }) => jid === adopted.jid);
    const jids = [...waiting, adopted].map(({ jid }) => jid);
    expect(
      linesOf('web1/ledger')
        .map(({ jid }) => jid)
        .filter((jid) => jids.includes(jid)),
    ).toEqual(jids);
  });

  test('are named by a reaction and by a schedule', async () => {
    await fleet.client.fireEvent('test/react', {});
    expect((await lineOf('web1/ledger', (line) => line.return === 'reacted')).options).toEqual({ book: 'red' });
    const settings = {
      function: 'test.true',
      days: 1,
      run_on_start: true,
      return_job: false,
      returner: 'ledger',
      return_kwargs: { book: 'green' },
    };
    await fleet.client.run({ tgt: 'web1', calls: [{ fun: 'schedule.add', arg: ['own'], kwarg: settings }] });
    await fleet.job('web1', 'schedule.run_job', 'own');
    expect(await lineOf('web1/ledger', ({ schedule }) => schedule === 'own')).toMatchObject({
      return: true,
      options: { book: 'green' },
    });
    expect(await lineOf('raw-schedule', Boolean)).toMatchObject({
      fun: 'test.arg',
      schedule: 'once',
      return: { args: [7] },
    });
  });

  test('are listed', async () => {
    expect((await fleet.job('web1', 'sys.list_returners')).web1.return).toEqual([
      'ledger',
      'rawfile_json',
      'scripted',
      'syslog',
    ]);
    expect((await fleet.job('web1', 'sys.returner_doc', 'ledger.returner')).web1.return).toEqual({
      'ledger.returner': 'Notes a return.',
    });
  });

  test('of salt-call are waited for, and syslog gets a message with its priority and tag', async () => {
    const socket = fleet.path('log.sock');
    const listen =
      'import socket,sys; s=socket.socket(1,2); s.bind(sys.argv[1]); print(flush=True); print(s.recv(99999).decode())';
    const listener = spawn('python3', ['-c', listen, socket]);
    onTestFinished(() => void signalChild(listener, 'SIGKILL'));
    await once(listener.stdout, 'data');
    const heard = once(listener.stdout, 'data');
    const call = (...more) =>
      fleet.run('salt-call', '-c', fleet.path('web1/etc'), '--local', 'test.echo', 'a\nb', '--return=syslog', ...more);
    const settings = `--return_kwargs={socket: ${socket}, tag: shop, facility: LOG_LOCAL3, level: LOG_ERR}`;
    expect((await call(settings)).code).toBe(0);
    const [, message] = /^<155>.* shop: (.*)/.exec(String(await heard));
    expect(JSON.parse(message)).toMatchObject({ id: 'web1', return: 'a\nb' });
    await until('the listener has gone', () => listener.exitCode !== null);
    const unheard = await call(settings);
    expect(unheard).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('local:'),
      stderr: expect.stringContaining('log.sock'),
    });
  });
});

test('event_return keeps the events of a returner that is missing or down, also across a restart', async () => {
  const fire = (number) => fleet.client.fireEvent(`shop/${number}`, { number });
  const numbers = (path) => linesOf(path).map(({ data }) => data.number);
  await fleet.client.fireEvent('shop/noise', {});
  await fire(1);
  expect(await until('an error', () => fleet.tagged('muster/event_return/error')[0])).toMatchObject({
    returner: 'ledger',
  });
  await fleet.runner('saltutil.sync_returners');
  await lineOf('master/events', ({ tag }) => tag === 'shop/1');
  fleet.write('master/fail', '');
  await fire(2);
  await fire(3);
  await lineOf('raw-master', ({ tag }) => tag === 'shop/3');
  await until('a second error', () => fleet.tagged('muster/event_return/error')[1]);
  await fleet.master.stop('SIGKILL');
  rmSync(fleet.path('master/fail'));
  await fleet.startMaster();
  await fleet.catchUp();
  await fire(4);
  await lineOf('master/events', ({ tag }) => tag === 'shop/4');
  await lineOf('raw-master', ({ tag }) => tag === 'shop/4');
  expect(numbers('master/events')).toEqual([1, 2, 3, 4]);
  // The master may have been killed before it had stored the last position.
  expect([...new Set(numbers('raw-master'))]).toEqual([1, 2, 3, 4]);
});
