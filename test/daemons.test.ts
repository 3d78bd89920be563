import { chmodSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { freePort, startFleet } from './support/fleet.ts';

test('on SIGHUP each daemon reopens its log and carries on', async () => {
  const rest_cherrypy = { host: '127.0.0.1', port: await freePort(), disable_ssl: true };
  const fleet = await startFleet({ master: { rest_cherrypy }, minions: ['a'] });
  const api = fleet.launch('salt-api');
  const apiStatus = async () => (await fetch(`http://127.0.0.1:${rest_cherrypy.port}/`)).status;
  await expect.poll(apiStatus).toBe(200);

  for (const [daemon, log] of [
    [fleet.master, fleet.path('master/var/log/salt/muster-master')],
    [fleet.minions.a, fleet.path('a/var/log/salt/muster-minion')],
    [api, fleet.path('master/var/log/salt/muster-api')],
  ]) {
    renameSync(log, `${log}.1`);
    daemon.signal('SIGHUP');
    await expect.poll(() => existsSync(log), { message: log }).toBe(true);
  }
  expect(await fleet.job('a', 'test.ping')).toMatchObject({ a: { return: true } });
  expect(await apiStatus()).toBe(200);
});

test("a daemon reports that it is ready, and keeps systemd's socket from its jobs", async () => {
  const files = { 'bin/systemd-notify': '#!/bin/sh\necho "$NOTIFY_SOCKET $*" >"$0.heard"\n' };
  const fleet = await startFleet({ files });
  chmodSync(fleet.path('bin/systemd-notify'), 0o755);
  const env = { NOTIFY_SOCKET: fleet.path('notify'), PATH: `${fleet.path('bin')}:${process.env.PATH}` };
  fleet.launch('salt-minion', ['-c', fleet.configureMinion('a')], { env });

  const heard = () => readFileSync(fleet.path('bin/systemd-notify.heard'), 'utf8');
  await expect.poll(heard).toBe(`${env.NOTIFY_SOCKET} --ready\n`);
  await expect.poll(() => fleet.tagged('salt/minion/a/start')).toHaveLength(1);
  const { a } = await fleet.job('a', 'cmd.run', 'env');
  expect(a.return).toContain(fleet.path('bin'));
  expect(a.return).not.toContain('NOTIFY_SOCKET');
});
