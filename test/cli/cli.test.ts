import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { BIN, childrenOf, Fleet, launch, startFleet } from '../support/fleet.ts';
import { IMPATIENT } from '../support/held-job.ts';
import { isAlive, signalProcess } from '../support/signals.ts';

const COMMANDS = ['salt', 'salt-run', 'salt-key', 'salt-call', 'salt-cp', 'salt-master', 'salt-minion', 'muster'];
const NOT_CONNECTED = 'Minion did not return. [Not connected]';
const AS_ONE_DOCUMENT = ['--static', '--out', 'json'];

/** A command that leaves a mark and then waits for ever. */
function holding(mark: string): string[] {
  return ['cmd.run', `echo $$ >> ${mark}; exec sleep 600`];
}

function marksIn(path: string): number[] {
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean).map(Number) : [];
}

async function configuredOnly(master = {}): Promise<Fleet> {
  const fleet = new Fleet();
  onTestFinished(() => fleet.close());
  await fleet.configure(master);
  return fleet;
}

describe.each(COMMANDS)('%s', (command) => {
  it('has help and a version, and refuses an unknown option', async () => {
    const run = (option: string) => launch(command, [option]).done;
    expect(await run('--help')).toMatchObject({ code: 0, stdout: expect.stringContaining(`Examples:\n  ${command} `) });
    expect((await run('--version')).stdout).toMatch(new RegExp(`^${command} \\d+\\.\\d+`));
    expect(await run('--nonsense')).toMatchObject({
      code: 64,
      stdout: '',
      stderr: expect.stringContaining('--nonsense'),
    });
  });
});

it.each(['salt', 'salt-run', 'salt-cp'])('%s bundles nothing of the daemons', (command) => {
  const bundle = readFileSync(join(BIN, `../lib/${command}.bundle.js`), 'utf8');
  expect(bundle.match(/require\("(zeromq|@photostructure\/sqlite)"\)|node_modules\/pino\//g)).toBeNull();
});

describe('with two live minions and a dead one', () => {
  let fleet: Fleet;
  const salt = (...args: string[]) => fleet.run('salt', ...args);
  const shell = (script: string) =>
    promisify(execFile)('bash', ['-c', script], {
      env: { ...process.env, PATH: `${BIN}:${process.env.PATH}`, SALT_CONFIG_DIR: fleet.configDir },
    });

  // Not `beforeAll`, in which vitest does not allow polling.
  beforeEach(async () => {
    if (fleet) return;
    fleet = await startFleet({ minions: ['a', 'b', 'dead'] }, () => {});
    await fleet.minions.dead?.stop('SIGKILL');
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['a', 'b']);
  });
  afterAll(() => fleet?.close());

  it.each([[[]], [['-b', '1']], [['--batch-safe-limit', '2']]])(
    '--static %j gives each an outcome without waiting',
    async (mode) => {
      const { code, stdout } = await salt(
        '-L',
        'a,b,dead,stranger',
        'test.ping',
        '-t',
        '600',
        ...AS_ONE_DOCUMENT,
        ...mode,
      );
      const stranger = 'Minion did not return. [No accepted key]';
      expect(JSON.parse(stdout)).toEqual({ a: true, b: true, dead: NOT_CONNECTED, stranger });
      expect(code).toBe(1);
    },
  );

  it.each<[string, number]>([
    ['a test.ping', 0],
    ['* test.ping --subset 2', 0],
    ['a test.ping --async', 0],
    ['a cmd.run false', 1],
    ['a cmd.run false --static', 1],
    ['* test.ping --hide-timeout', 1],
    ['* test.ping --out quiet', 1],
    ['* test.ping -b 50%', 1],
    ['* test.ping --async', 1],
    ['dead test.ping --subset 1', 1],
    ['nobody test.ping', 2],
    ['nobody test.ping -b 1', 2],
    ['nobody test.ping --async', 2],
    ['nobody --preview-target', 2],
    ['-E ( test.ping', 2],
    ['a', 42],
  ])('salt %s exits %d', async (line, code) => {
    expect((await salt(...line.split(' '))).code).toBe(code);
  });

  it('a batch exits with the highest code, and names those that --failhard left out', async () => {
    const { code, stdout } = await salt('[ab]', 'cmd.run', 'exit 3', '-b', '1', '--failhard', ...AS_ONE_DOCUMENT);
    expect(Object.values(JSON.parse(stdout)).sort()).toEqual(['', 'Minion did not return. [Not started]']);
    expect(code).toBe(3);
  });

  it('counts and names minions in the summary', async () => {
    expect((await salt('*', 'cmd.run', 'false', '--summary', '-v')).stdout).toContain(
      '# of minions targeted: 3\n# of minions returned: 2\n# of minions that did not return: 1\n' +
        '# of minions with errors: 2\nMinions not responding: dead\nMinions with failures: a b\n',
    );
  });

  it('runs nothing if the output file cannot be written', async () => {
    const { code } = await salt('a', 'cmd.run', `touch ${fleet.path('ran')}`, '--out-file', fleet.path('no/such/file'));
    expect([code, existsSync(fleet.path('ran'))]).toEqual([1, false]);
  });

  it('reports a job as still running on Ctrl-C and after --max-wait', async () => {
    const running = fleet.launch('salt', ['a', ...holding(fleet.path('held'))]);
    await expect.poll(() => marksIn(fleet.path('held')).length).toBe(1);
    // A later job's return shows that the master has heard of this one's start.
    await salt('a', 'test.ping');
    const stdout = expect.stringMatching(/\[Still running\]\n.*jobs\.lookup_jid \d{20}\n/);
    expect(await running.stop('SIGINT')).toMatchObject({ code: 130, stdout });
    expect(await salt('a', 'test.sleep', '600', '--max-wait', '0.2')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/\[(Still running|No response)\]/),
    });
  });

  it('delivers large output whole, and is quiet when the reader leaves', async () => {
    const large = "salt a cmd.run 'seq 300000' --out txt";
    expect(await shell(`${large} | tail -1`)).toMatchObject({ stdout: 'a: 300000\n', stderr: '' });
    expect(await shell(`set -o pipefail; ${large} | head -1`)).toMatchObject({ stdout: 'a: 1\n', stderr: '' });
  });

  it('salt-run fails with its runner, and state.event resumes from a cursor', async () => {
    expect((await fleet.run('salt-run', 'no.such')).code).toBe(1);
    for (const n of [1, 2]) await fleet.client.fireEvent(`shop/${n}`, { n });
    const next = (since: string) =>
      fleet.run('salt-run', 'state.event', 'shop/*', 'count=1', 'cursors=True', `since=${since}`);
    const [tag, data, cursor] = (await next('oldest')).stdout.trimEnd().split('\t');
    expect([tag, JSON.parse(data ?? '').n]).toEqual(['shop/1', 1]);
    expect((await next(cursor ?? '')).stdout).toMatch(/^shop\/2\t/);
  });

  it('salt-cp --chunked keeps bytes, modes and empty things, and reports the dead minion', async () => {
    const blob = randomBytes(9_000_000);
    mkdirSync(fleet.path('tree/hollow'), { recursive: true });
    writeFileSync(fleet.path('tree/blob'), blob);
    writeFileSync(fleet.path('tree/empty'), '');
    chmodSync(fleet.path('tree/blob'), 0o550);
    const { code, stdout } = await fleet.run(
      'salt-cp',
      '-L',
      'a,dead',
      '-C',
      fleet.path('tree'),
      fleet.path('to'),
      '--out',
      'json',
    );
    const written = ['blob', 'empty', 'hollow'].map((name) => [fleet.path('to/tree', name), true]);
    expect([code, JSON.parse(stdout)]).toEqual([1, { a: Object.fromEntries(written), dead: NOT_CONNECTED }]);
    expect(readFileSync(fleet.path('to/tree/blob')).equals(blob)).toBe(true);
    expect(statSync(fleet.path('to/tree/blob')).mode & 0o777).toBe(0o550);
  });

  it('salt-cp copies bytes that are not text, and fails where it cannot write', async () => {
    writeFileSync(fleet.path('binary'), Buffer.from([0xff, 0, 0xfe]));
    expect((await fleet.run('salt-cp', 'a', fleet.path('binary'), fleet.path('copy'))).code).toBe(0);
    expect([...readFileSync(fleet.path('copy'))]).toEqual([0xff, 0, 0xfe]);
    expect((await fleet.run('salt-cp', 'a', fleet.path('binary'), fleet.path('no/such/copy'))).code).toBe(1);
  });

  it('salt-key refuses a stray word after -D', async () => {
    expect((await fleet.run('salt-key', '-y', '-D', 'dead')).code).toBe(64);
    expect(await fleet.client.listKeys()).toHaveLength(3);
  });
});

it.each([[[]], [['-b', '1']]])('a minion that is killed during a job is lost, with --static %j', async (mode) => {
  const fleet = await startFleet({ master: IMPATIENT, minions: ['a'] });
  const running = fleet.launch('salt', ['a', ...holding(fleet.path('held')), ...AS_ONE_DOCUMENT, ...mode]);
  await expect.poll(() => marksIn(fleet.path('held')).length).toBe(1);
  await fleet.minions.a?.stop('SIGKILL');
  const { code, stdout } = await running.done;
  expect([code, JSON.parse(stdout)]).toEqual([1, { a: expect.stringContaining('[Lost during the job]') }]);
});

describe('salt-call', () => {
  it.each<[string[], number]>([
    [['test.ping'], 0],
    [['cmd.run', 'exit 3'], 1],
    [['cmd.run', 'exit 3', '--retcode-passthrough'], 3],
    [['test.echo'], 1],
    [[], 64],
    [['no.such'], 255],
    [['nosuch'], 255],
    [['grains'], 1],
  ])('%j exits %d', async (args, code) => {
    const fleet = await configuredOnly();
    expect((await fleet.run('salt-call', '-c', fleet.configureMinion('solo'), '--local', ...args)).code).toBe(code);
  });

  it('takes its commands with it on Ctrl-C', async () => {
    const fleet = await configuredOnly();
    const running = fleet.launch('salt-call', [
      '-c',
      fleet.configureMinion('solo'),
      '--local',
      ...holding(fleet.path('held')),
    ]);
    await expect.poll(() => marksIn(fleet.path('held')).length).toBe(1);
    expect((await running.stop('SIGINT')).signal).toBe('SIGINT');
    await expect.poll(() => marksIn(fleet.path('held')).filter(isAlive)).toEqual([]);
  });
});

describe('salt-key', () => {
  it('gives the master_finger before the master has ever run', async () => {
    const fleet = await configuredOnly();
    const { local } = JSON.parse((await fleet.run('salt-key', '-F', '--out', 'json')).stdout);
    await fleet.startMaster();
    await fleet.startMinion('a', { master_finger: local['master.pub'] });
    await fleet.master.stop();
    expect((await fleet.run('salt-key', '-y', '-d', 'a')).stdout).toContain('Key for minion a deleted.');
    expect(JSON.parse((await fleet.run('salt-key', '--out', 'json')).stdout).minions).toEqual([]);
  });

  it('makes a private key pair, and never overwrites one', async () => {
    const fleet = await configuredOnly();
    const generate = () =>
      fleet.run('salt-key', '--gen-keys', 'web', '--gen-keys-dir', fleet.root, '--keysize', '4096');
    expect((await generate()).code).toBe(0);
    const key = readFileSync(fleet.path('web.pem'), 'utf8');
    expect((await generate()).code).toBe(1);
    expect([readFileSync(fleet.path('web.pem'), 'utf8'), statSync(fleet.path('web.pem')).mode & 0o777]).toEqual([
      key,
      0o400,
    ]);
  });
});

describe('daemons', () => {
  it.each(['SIGTERM', 'SIGINT'] as const)('exit 0 on %s', async (signal) => {
    const fleet = await startFleet({ minions: ['a'] });
    expect((await fleet.minions.a?.stop(signal))?.code).toBe(0);
    expect((await fleet.master.stop(signal)).code).toBe(0);
    expect(await fleet.run('salt', '*', 'test.ping')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/master/),
    });
  });

  it('-d returns once started, and a second copy leaves the pid file alone', async () => {
    const fleet = await configuredOnly();
    const start = () => fleet.run('salt-master', '-d', '--pid-file', fleet.path('pid'));
    expect((await start()).code).toBe(0);
    const pids = marksIn(fleet.path('pid'));
    expect((await fleet.run('salt-run', 'manage.present')).code).toBe(0);
    expect(await start()).toMatchObject({ code: 1, stderr: expect.stringMatching(/master/) });
    expect(marksIn(fleet.path('pid'))).toEqual(pids);
    for (const pid of pids) signalProcess(Number(pid), 'SIGTERM');
    await expect.poll(() => existsSync(fleet.path('pid'))).toBe(false);
  });

  it('refuse to start without a restriction that is configured', async () => {
    const fleet = await configuredOnly({ client_acl_blacklist: { users: ['root'] } });
    expect(await fleet.run('salt-master')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('client_acl_blacklist'),
    });
  });
});

describe('muster up', () => {
  function temporaryFolder(): string {
    const folder = mkdtempSync(join(tmpdir(), 'muster-up-'));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
    return folder;
  }

  it('--once works twice in one folder, also with fewer minions', async () => {
    const once = ['up', '--once', '--dir', temporaryFolder()];
    expect(await launch('muster', once).done).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('- minion1\n- minion2\n- minion3\n'),
    });
    expect(await launch('muster', [...once, '--minions', '1']).done).toMatchObject({
      code: 0,
      stdout: expect.not.stringContaining('minion2'),
    });
  });

  it.each([
    ['SIGINT', 0],
    ['SIGKILL', null],
  ] as const)('stays up, alone, and leaves no process after %s', async (signal, code) => {
    const up = ['up', '--dir', temporaryFolder(), '--minions', '1'];
    const running = launch('muster', up);
    onTestFinished(async () => void (await running.stop()));
    await expect.poll(() => running.stdout).toContain('password: ');
    const [, url, username, password] = /Dashboard: (\S+) +user: (\S+) +password: (\S+)/.exec(running.stdout);
    const body = new URLSearchParams({ username, password, eauth: 'file' });
    expect((await fetch(`${url}login`, { method: 'POST', body })).status).toBe(200);
    const daemons = childrenOf(running.pid);
    expect(daemons).toHaveLength(3);
    expect(await launch('muster', up).done).toMatchObject({ code: 1, stderr: expect.stringContaining('already up') });
    const pasted = `${/export PATH=.*/.exec(running.stdout)?.[0]}; salt '*' test.ping --out txt; salt-call test.ping --out txt`;
    expect((await promisify(execFile)('bash', ['-c', pasted])).stdout).toBe('minion1: True\nlocal: True\n');
    expect((await running.stop(signal)).code).toBe(code);
    await expect.poll(() => daemons.filter(isAlive)).toEqual([]);
  });

  it('gives etc/minion.d to every minion, and salt-call the settings of the first', async () => {
    const folder = temporaryFolder();
    const settings = { etc: 'shared: all\nown: none\n', 'minion1/etc': 'own: first\n' };
    for (const [place, text] of Object.entries(settings)) {
      mkdirSync(join(folder, place, 'minion.d'), { recursive: true });
      writeFileSync(join(folder, place, 'minion.d/a.conf'), text);
    }
    const running = launch('muster', ['up', '--dir', folder, '--minions', '2']);
    onTestFinished(async () => void (await running.stop()));
    await expect.poll(() => running.stdout).toContain('password: ');
    const ask = async (command: string, ...words: string[]) =>
      JSON.parse((await launch(command, ['-c', join(folder, 'etc'), '--out=json', ...words]).done).stdout);
    expect(await ask('salt', '--static', '*', 'config.get', 'shared')).toEqual({ minion1: 'all', minion2: 'all' });
    expect(await ask('salt', '--static', '*', 'config.get', 'own')).toEqual({ minion1: 'first', minion2: 'none' });
    expect(await ask('salt-call', 'config.get', 'own')).toEqual({ local: 'first' });
  });

  it("leaves someone else's configuration alone", async () => {
    const folder = temporaryFolder();
    mkdirSync(join(folder, 'etc'));
    writeFileSync(join(folder, 'etc/master'), 'timeout: 9\n');
    expect((await launch('muster', ['up', '--once', '--dir', folder]).done).code).toBe(1);
    expect(readFileSync(join(folder, 'etc/master'), 'utf8')).toBe('timeout: 9\n');
  });
});
