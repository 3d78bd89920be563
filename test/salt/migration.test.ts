import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { describe, expect, test } from 'vitest';
import { BIN, Fleet, plain, startFleet } from '../support/fleet.ts';
import { signalCommand } from '../support/signals.ts';
import {
  launchSalt,
  launchSaltMinion,
  presenceOf,
  RELEASES,
  runSalt,
  saltCommand,
  startSaltMinion,
} from './support.ts';

const CONVERT = readFileSync(new URL('../../examples/salt/convert.sls', import.meta.url), 'utf8');

const TREE = {
  'pillar/top.sls': "base: {'*': [site]}",
  'pillar/site.sls': 'greeting: hello',
  'salt/top.sls': "base: {'*': [site]}",
  'salt/motd.jinja': "{{ pillar.greeting }} {{ salt['mine.get']('web', 'test.ping') | json }}\n",
  'salt/site.sls': `
motd:
  file.managed:
    - name: {{ opts.root_dir }}/motd
    - source: salt://motd.jinja
    - template: jinja
{% if grains.get('picky') %}
picky: test.{{ 'fail_without_changes' if 'musterversion' in grains else 'nop' }}
{% endif %}`,
};

describe.each(RELEASES)('Salt %s', (release) => {
  test('after an import, the minion of a master that has just stopped carries on unchanged', async ({
    onTestFinished,
  }) => {
    const fleet = new Fleet();
    onTestFinished(() => fleet.close());
    const settings = { user: userInfo().username, salt_minions: true, worker_threads: 3 };
    // Salt's master can reject a minion whose key salt-key moves during a sign-in, so it accepts the key itself.
    await fleet.configure({ ...settings, auto_accept: true });
    const master = launchSalt(fleet, release, 'salt-master', fleet.configDir);
    const ask = (command, ...args) => runSalt(fleet, release, command, fleet.configDir, ...args);
    await expect
      .poll(() => ask('salt', 'old', 'test.ping').catch(({ stdout, stderr }) => stdout + stderr))
      .toMatch('No minions matched');
    const minion = launchSaltMinion(fleet, release, 'old', {
      grains: { role: 'web' },
      mine_functions: { 'test.ping': [] },
    });
    const logs = () => [fleet.configDir, minion.configDir].map((dir) => readFileSync(`${dir}/output`, 'utf8')).join('');
    await expect.poll(() => ask('salt', 'old', 'test.ping').catch(logs)).toEqual({ old: true });
    const pki = fleet.path('master/etc/salt/pki/master');
    for (const [group, id] of [
      ['minions_pre', 'waiting'],
      ['minions_rejected', 'refused'],
    ]) {
      fleet.write(`master/etc/salt/pki/master/${group}/${id}`, readFileSync(`${pki}/minions/old`));
    }
    const published = { open: [], mine: ['allow_tgt=role:web', 'allow_tgt_type=grain'], theirs: ['allow_tgt=lb*'] };
    for (const [name, rule] of Object.entries(published))
      await ask('salt', 'old', 'mine.send', name, 'mine_function=grains.get', 'key=role', ...rule);
    await expect.poll(() => ask('salt-run', 'mine.get', 'old', 'open')).toEqual({ old: 'web' });
    master.signal('SIGTERM');
    await master.exited;
    await fleet.configure({ ...settings, auto_accept: false });

    expect((await fleet.run('salt-master')).stderr).toContain("Run 'muster import'");
    const saltFiles = () =>
      execFileSync('find', [pki, '-name', 'muster', '-prune', '-o', '-type', 'f', '-printf', '%p %s %T@ %m\n'], {
        encoding: 'utf8',
      });
    const before = saltFiles();
    expect(await fleet.run('muster', 'import')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('1 accepted, 1 pending, 1 rejected'),
    });
    await fleet.startMaster();
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['old']);
    const { outcomes } = await fleet.client.run({ tgt: 'role:web', tgt_type: 'grain', calls: [{ fun: 'test.ping' }] });
    expect(outcomes.get('old').result.return).toBe(true);
    await fleet.job('old', 'mine.update');
    const arriving = fleet.startMinion('lb1');
    await expect.poll(() => fleet.tagged('salt/auth').some(({ id }) => id === 'lb1')).toBe(true);
    await fleet.run('salt-key', '-y', '-a', 'lb1');
    await arriving;
    const read = await fleet.job('*', 'mine.get', 'old', 'open,mine,theirs');
    const value = { old: 'web' };
    expect([read.old.return, read.lb1.return]).toEqual([
      { open: value, mine: value },
      { open: value, theirs: value },
    ]);
    expect(saltFiles()).toBe(before);
    minion.signal('SIGKILL');
  });

  test('a conversion goes back if ours does not connect, and otherwise voids the old key', async ({
    onTestFinished,
  }) => {
    const fleet = await startFleet(
      { master: { salt_minions: true }, files: { 'salt/convert.sls': CONVERT, ...TREE } },
      onTestFinished,
    );
    const { local } = JSON.parse((await fleet.run('salt-key', '--out=json', '-F')).stdout);
    const minion = await startSaltMinion(fleet, release, 'web', {
      master_finger: local['salt_master.pub'],
      grains: { role: 'web' },
    });
    await fleet.job('web', 'grains.setval', 'rack', 7);
    await fleet.job('web', 'mine.send', 'test.ping', { __kwarg__: true, allow_tgt: 'web' });
    const startSalt = `setsid ${saltCommand(release, 'salt-minion')} -c ${minion.configDir} >>${minion.configDir}/output 2>&1 & echo $! > ${fleet.path('salt.pid')}`;
    fleet.write('salt.pid', String(minion.pid));
    const convert = async (start, timeout, more = {}, expected = 'returned') => {
      const commands = {
        'stop-salt': `${signalCommand(`$(cat ${fleet.path('salt.pid')})`, 'SIGKILL', { group: true })}; rm ${fleet.path('web/var/run')}/*salt-minion.pid`,
        'start-salt': startSalt,
        start,
        stop: 'true',
        timeout,
      };
      const switch_options = Object.entries(commands)
        .map(([name, command]) => `--${name} '${command}'`)
        .join(' ');
      const call = {
        fun: 'state.apply',
        arg: ['convert'],
        kwarg: { pillar: { muster: { bin: BIN, switch_options, ...more } } },
      };
      const { outcome, result } = (await fleet.client.run({ tgt: 'web', calls: [call] })).outcomes.get('web');
      expect({ outcome, result }).toMatchObject({ outcome: expected });
      return Object.values(plain(result.return));
    };
    const log = () => readFileSync(fleet.path('web/var/cache/salt/minion/muster-convert.log'), 'utf8');

    fleet.write('web/motd', 'old\n');
    fleet.write('pillar/site.sls', JSON.stringify({ greeting: 'hello', muster: { bin: BIN } }));
    await fleet.job('web', 'saltutil.refresh_pillar', { __kwarg__: true, wait: true });
    expect(await fleet.runner('convert.compare')).toEqual({
      ready: ['web'],
      converted: [],
      different: {},
      unknown: {},
    });
    await fleet.job('web', 'grains.setval', 'picky', true);
    const [compared, ...later] = await convert('true', 1, {}, 'failed');
    expect(compared).toMatchObject({
      result: false,
      changes: { stdout: expect.stringMatching(/^test.nop picky in site: only Salt has.*2 of 3 states differ/s) },
    });
    expect(later.map(({ result }) => result)).toEqual(later.map(() => false));
    expect(
      ['web/etc/minion.d/_muster.conf', 'web/etc/salt/pki/minion/muster'].filter((name) =>
        existsSync(fleet.path(name)),
      ),
    ).toEqual([]);
    expect(readFileSync(fleet.path('web/motd'), 'utf8')).toBe('old\n');

    await convert('true', 1, { ignore_differences: true });
    await expect.poll(log).toContain("Muster's minion did not connect, and Salt's minion runs again");
    await expect.poll(() => fleet.tagged('salt/minion/web/start').length).toBeGreaterThan(1);
    await fleet.configure({ salt_minions: true, auto_accept: false });
    await fleet.master.stop();
    await fleet.startMaster();

    await expect.poll(() => fleet.job('web', 'grains.setval', 'picky', false)).toMatchObject({ web: { retcode: 0 } });
    await convert(`${BIN}/salt-minion -c ${minion.configDir} -d`, 60);
    await expect.poll(log).toContain("web is now one of Muster's minions");
    await expect.poll(async () => (await fleet.runner('manage.versions'))['Up to date']).toHaveProperty('web');
    expect(fleet.tagged('muster/convert/web')).toHaveLength(1);
    expect((await fleet.job('web', 'grains.item', 'role', 'rack', 'musterversion')).web.return).toEqual({
      role: 'web',
      rack: 7,
      musterversion: expect.stringMatching(/^\d/),
    });
    await expect.poll(() => presenceOf(fleet, 'web').at(-1)).toBe('new connected');
    await fleet.job('web', 'mine.update');
    expect((await fleet.job('web', 'mine.get', 'web', 'test.ping')).web.return).toEqual({ web: true });
    await convert('false', 1);
    expect((await fleet.job('web', 'file.sed_contains', '/etc/passwd', 'root')).web.return).toBe(true);
    expect(await fleet.runner('convert.compare')).toMatchObject({ ready: [], converted: ['web'] });

    await fleet.job(
      'web',
      'cmd.run',
      signalCommand(`$(cat ${fleet.path('web/var/run/muster-minion.pid')})`, 'SIGTERM'),
    );
    await fleet.run('salt-key', '-y', '-d', 'web');
    await fleet.configure({ salt_minions: true, auto_accept: true });
    await fleet.master.stop();
    await fleet.startMaster();
    launchSalt(fleet, release, 'salt-minion', minion.configDir);
    await expect.poll(() => fleet.tagged('salt/auth').at(-1)).toMatchObject({ id: 'web', act: 'denied' });
    expect((await fleet.client.listKeys()).filter(({ state }) => state === 'accepted')).toEqual([]);
  });
});
