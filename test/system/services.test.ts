import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';
import { publishDebs } from './repositories.ts';

const INSTALL = '[Install]\nWantedBy=multi-user.target\n';

/** Logs its actions. Its daemon keeps the script's output open, as careless ones do. */
function initScript(name: string): string {
  return `#!/bin/sh
### BEGIN INIT INFO
# Provides: ${name}
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
[ $1 = status ] || echo $1 >>/tmp/${name}.log
case $1 in
  start|restart) sleep infinity & echo $! >/run/${name}.pid ;;
  stop) kill $(cat /run/${name}.pid); rm /run/${name}.pid ;;
  status) [ -e /run/${name}.pid ] || exit 3 ;;
esac
`;
}

function unit(name: string, more = INSTALL): string {
  const log = (action: string): string => `/bin/sh -c 'echo ${action} >>/tmp/${name}.log'`;
  return `[Service]\nExecStartPre=${log('start')}\nExecStart=/bin/sleep infinity\nExecReload=${log('reload')}\n${more}`;
}

function watchers(contents: string): string {
  return `
/etc/demo.conf: {file.managed: [{contents: ${contents}}]}
web: {service.running: [{enable: True}, {watch: [/etc/demo.conf]}]}
cache: {service.running: [{reload: True}, {watch: [/etc/demo.conf]}]}`;
}

test('starts, restarts, reloads, enables and stops SysV services', async () => {
  const machine = await startMachine();
  await machine.sh('rm -f /{,usr/}bin/systemctl /{,usr/}sbin/runlevel');
  for (const name of ['web', 'cache']) await machine.write(`/etc/init.d/${name}`, initScript(name), '755');
  const inspect = 'cat /tmp/*.log; ls /etc/rc2.d';
  expect(await machine.converge(watchers('one'), inspect)).toMatchObject({
    web: { web: true },
    cache: { cache: true },
  });
  expect(await machine.call('service.enabled', 'web')).toBe(true);
  await machine.converge(watchers('two'), inspect);
  await machine.converge('web: {service.dead: [{enable: False}]}\nunknown: service.dead', inspect);
  expect(await machine.sh('echo $(cat /tmp/web.log) / $(cat /tmp/cache.log)')).toBe(
    'start restart stop / start reload',
  );
  expect(await machine.sh('ls /etc/rc2.d | grep web')).toMatch(/^K\d+web$/);
  expect(await machine.call('service.status', 'web', 'sig=^sleep inf')).toBe(true);
  expect(await machine.call('service.status', 'web', 'sig=no-such-process')).toBe(false);
});

test('starts, restarts, reloads, enables, masks and stops systemd units, and notices edits to them', async () => {
  const machine = await startMachine({ init: 'systemd' });
  await machine.write('/lib/systemd/system/web.service', unit('web', `${INSTALL}Alias=www.service\n`));
  await machine.write('/lib/systemd/system/cache.service', unit('cache'));
  const inspect = 'cat /tmp/*.log; ls -R /etc/systemd/system';
  await machine.converge(watchers('one'), inspect);
  await machine.write('/etc/systemd/system/web.service.d/edit.conf', '[Service]\nEnvironment=EDITED=1\n');
  await machine.converge(watchers('two'), inspect);
  expect(await machine.sh('echo $(cat /tmp/web.log) / $(cat /tmp/cache.log)')).toBe('start start / start reload');
  expect(await machine.sh('xargs -0 </proc/$(systemctl show -P MainPID web)/environ')).toContain('EDITED=1');

  await machine.converge(
    'www: {service.dead: [{enable: False}]}\ncache: service.dead\nmask: {service.masked: [{name: cache}]}',
    inspect,
  );
  expect((await machine.attempt('systemctl is-active web cache; :')).stdout).toBe('inactive\ninactive\n');
  expect((await machine.attempt('systemctl is-enabled web cache')).stdout).toBe('disabled\nmasked\n');
  expect((await machine.apply('cache: service.running')).cache?.result).toBe(false);
  await machine.converge('cache: {service.running: [{unmask: True}, {enable: True}]}', inspect);
});

test('handles templates, static units, init scripts and failures under systemd', async () => {
  const machine = await startMachine({ init: 'systemd' });
  await machine.write('/etc/systemd/system/worker@.service', unit('worker'));
  await machine.write('/etc/systemd/system/helper.service', unit('helper', ''));
  await machine.write('/etc/init.d/legacy', initScript('legacy'), '755');
  const failing = "[Service]\nType=forking\nExecStart=/bin/sh -c 'echo port in use; journalctl --sync; exit 1'\n";
  await machine.write('/etc/systemd/system/broken.service', `${failing}Restart=always\nRestartSec=600\n`);
  const sls = ['worker@1', 'helper', 'legacy'].map((name) => `${name}: {service.running: [{enable: True}]}`).join('\n');
  await machine.converge(sls, 'cat /tmp/*.log');
  expect(await machine.sh('systemctl is-enabled legacy worker@1 helper')).toBe('enabled\nenabled\nstatic');

  expect(await machine.apply('broken: service.running\nunknown: service.running')).toMatchObject({
    broken: { result: false, changes: {}, comment: expect.stringContaining('port in use') },
    unknown: { result: false },
  });
  // It is not running, but systemd is waiting to start it again.
  expect(await machine.converge('broken: service.dead', 'systemctl is-active broken')).toEqual({
    broken: { broken: true },
  });
});

test('only enables a unit where systemd is installed but not running', async () => {
  const machine = await startMachine();
  await machine.sh('ln -sf /lib/systemd/systemd /usr/sbin/init');
  await machine.write('/etc/systemd/system/web.service', unit('web'));
  await machine.converge('web: {service.running: [{enable: True}]}', 'ls -R /etc/systemd/system');
  expect(await machine.sh('systemctl is-enabled web; ls /tmp | grep -c web.log || true')).toBe('enabled\n0');
});

test('finishes installing a package that kills the service which is installing it', async () => {
  const machine = await startMachine({ init: 'systemd' });
  await publishDebs(machine, [
    { name: 'demo-agent', version: '1.0', script: 'systemctl stop agent; touch /tmp/configured' },
  ]);
  await machine.sh(`echo 'deb [trusted=yes] file:/srv/www/apt ./' >/etc/apt/sources.list
    systemd-run --quiet --unit agent -p KillSignal=SIGKILL --setenv "PATH=$PATH" salt-call pkg.install demo-agent refresh=True`);
  await expect
    .poll(async () => (await machine.attempt('ls /tmp/configured; dpkg -s demo-agent')).stdout)
    .toContain('install ok installed');
});

test('loads a watched change in a run that also enables or unmasks the service', async () => {
  const machine = await startMachine({ init: 'systemd' });
  for (const name of ['web', 'cache']) await machine.write(`/lib/systemd/system/${name}.service`, unit(name));
  await machine.sh('systemctl daemon-reload; systemctl start web cache; systemctl mask cache');
  const sls = watchers('one').replace('{reload: True}', '{unmask: True}');
  await machine.converge(sls, 'cat /tmp/*.log');
  expect(await machine.sh('echo $(cat /tmp/web.log) / $(cat /tmp/cache.log); systemctl is-enabled web cache')).toBe(
    'start start / start start\nenabled\ndisabled',
  );
});

test('enables and disables an indirect unit by the units that it names', async () => {
  const machine = await startMachine({ init: 'systemd' });
  const folder = '/lib/systemd/system';
  await machine.write(`${folder}/web.service`, unit('web', '[Install]\nAlso=web.socket cache.service\n'));
  await machine.write(`${folder}/web.socket`, `[Socket]\nListenStream=/run/web\n${INSTALL}`);
  await machine.write(`${folder}/cache.service`, unit('cache'));
  await machine.sh('systemctl enable cache');
  const inspect = 'systemctl is-enabled web web.socket cache || true';
  await machine.converge('web: service.enabled', inspect);
  expect(await machine.sh(inspect)).toBe('indirect\nenabled\nenabled');
  await machine.converge('web: service.disabled', inspect);
  expect(await machine.sh(inspect)).toBe('indirect\ndisabled\ndisabled');
});

test('the journald beacon reports new entries that have all the fields of a service', async () => {
  const config = `master: 127.0.0.1
use_master_when_local: True
beacons: {journald: [{services: {shop: {SYSLOG_IDENTIFIER: shop, PRIORITY: 3}}}, {interval: 0.2}]}`;
  const machine = await startMachine({ init: 'systemd', config });
  await machine.write('/etc/salt/master', 'interface: 127.0.0.1\nauto_accept: True\n');
  const log = (tag: string, priority: string, text: string) =>
    machine.sh(`printf '${text}' | systemd-cat -t ${tag} -p ${priority}`);
  await log('shop', 'err', 'too early');
  await machine.serve('salt-master', 4506);
  await machine.sh(
    '(salt-minion & until salt-run state.event "salt/beacon/*"; do sleep 0.1; done >/tmp/events) </dev/null &>/tmp/log &',
  );
  const events = async () =>
    (await machine.sh('cat /tmp/events'))
      .split('\n')
      .filter(Boolean)
      .map((line) => line.split('\t'));
  await expect.poll(() => log('shop', 'err', 'ready').then(events)).not.toEqual([]);
  await log('shop', 'info', 'too mild');
  await log('other', 'err', 'not ours');
  await log('shop', 'err', 'gr\\303\\266\\303\\237e\\001');
  const news = async () =>
    (await events()).map(([tag, data]) => ({ tag, ...JSON.parse(data) })).filter(({ MESSAGE }) => MESSAGE !== 'ready');
  await expect
    .poll(news)
    .toMatchObject([{ tag: 'salt/beacon/testbox/journald/shop', MESSAGE: 'größe\u0001', PRIORITY: 3, _UID: 0 }]);
});

test('a rollout waits for each reboot, which takes no result with it', async () => {
  const machine = await startMachine();
  await machine.write('/etc/salt/minion', 'master: 127.0.0.1\n');
  await machine.write('/etc/salt/master', 'interface: 127.0.0.1\nauto_accept: True\ngather_job_timeout: 0.5\n');
  // What a real one does to a job, in the same order.
  const shutdown = `kill $(cat /run/muster-minion.pid); until [ -e /tmp/down ]; do sleep 0.02; done
umount /var/cache/salt/minion; kill -TERM $PPID; kill -HUP $PPID; echo reboot >>/tmp/story`;
  await machine.write('/usr/local/sbin/shutdown', `#!/bin/sh\n${shutdown}`, '755');
  await machine.sh('mkdir -p /var/cache/salt/minion; mount -t tmpfs tmpfs /var/cache/salt/minion');
  await machine.serve('salt-master', 4506);
  const boot = 'touch /tmp/down; until grep -q reboot /tmp/story; do sleep 0.02; done; echo boot >>/tmp/story';
  await machine.sh(`(set +e; salt-minion; ${boot}; salt-minion) </dev/null &>/tmp/log &`);
  await expect.poll(() => machine.sh("salt '*' test.ping --out txt")).toBe('testbox: True');
  const rollout = `salt -b1 --gate "cmd.run 'echo gate >>/tmp/story'" '*' test.echo,system.reboot patched , --static --out json`;
  expect(JSON.parse(await machine.sh(rollout))).toEqual({ testbox: { 'test.echo': 'patched', 'system.reboot': '' } });
  expect(await machine.sh('cat /tmp/story')).toBe('reboot\nboot\ngate');
});
