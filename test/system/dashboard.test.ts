import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ADMIN } from '../support/api.ts';
import { CHROMIUM, hasChromium, launchBrowser, logIn } from '../support/browser.ts';
import { button, confirm, everyPage, go, region, textOf, visit } from '../support/dashboard.ts';
import { boot } from './boot.ts';
import { Machine } from './machine.ts';

/** A browser on the machine's network, which has nothing but loopback. */
async function browserAt(entry: readonly string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'muster-browser-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const script = `#!/bin/sh\nexec nsenter ${entry.slice(0, 2).join(' ')} --net ${CHROMIUM} "$@"\n`;
  writeFileSync(join(folder, 'chromium'), script, { mode: 0o755 });
  const browser = await launchBrowser(join(folder, 'chromium'));
  onTestFinished(() => browser.close());
  return browser;
}

test.skipIf(!hasChromium)('every page of the dashboard works behind TLS, with a PAM login', async () => {
  const { entry, stop } = await boot();
  onTestFinished(stop);
  const machine = new Machine(entry);
  await machine.sh(`
    rm -rf /etc/salt /srv/salt /srv/pillar /var/cache/salt
    groupadd ops; useradd -G ops ann; echo 'ann:ann pä$' | chpasswd
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=master -out /tmp/crt -keyout /tmp/key`);
  const config = {
    interface: '127.0.0.1',
    auto_accept: true,
    rest_cherrypy: { host: '127.0.0.1', port: 8000, ssl_crt: '/tmp/crt', ssl_key: '/tmp/key' },
    external_auth: { pam: { 'ops%': ADMIN } },
    netapi_enable_clients: ['local_async', 'runner_async', 'wheel'],
  };
  await machine.write('/etc/salt/master', JSON.stringify(config));
  await machine.write('/etc/salt/minion', 'id: web1\nmaster: 127.0.0.1\nenable_fqdns_grains: false\n');
  await machine.write('/srv/salt/top.sls', "base: {'*': [motd]}");
  await machine.write('/srv/salt/motd.sls', 'motd: {file.managed: [name: /tmp/motd, contents: Welcome]}');
  await Promise.all([machine.serve('salt-master', 4506), machine.serve('salt-api', 8000)]);
  await machine.sh('salt-minion </dev/null >/tmp/minion.log 2>&1 &');
  await expect.poll(() => machine.sh('salt-run manage.present')).toContain('web1');
  const jidOf = async (words: string) => /\d{20}/.exec(await machine.sh(`salt -v ${words} 2>&1`))[0];
  const jobs = { plan: await jidOf('web1 state.apply --plan'), rollout: await jidOf('-b 1 web1 test.ping') };

  const page = await visit(await browserAt(entry), { url: 'https://127.0.0.1:8000' }, '', { user: null });
  await logIn(page, 'ann', 'wrong');
  await textOf(page.getByRole('alert')).toContain('Could not authenticate');
  await logIn(page, 'ann', 'ann pä$');
  await page.getByText('Live', { exact: true }).waitFor();
  for (const [place, text] of Object.entries(everyPage(jobs))) {
    await go(page, place);
    await textOf(page.getByRole('main')).toMatch(text);
  }
  await go(page, `#/jobs/${jobs.plan}`);
  await button(page, 'Apply to 1 minion').click();
  await confirm(page, 'Apply');
  await textOf(region(page, 'Summary')).toMatch(/User\s+ann.*1 succeeded/s);
  expect(await machine.sh('cat /tmp/motd')).toBe('Welcome');
  const cookies = await page.context().cookies();
  expect(new Set(cookies.map(({ secure, httpOnly }) => secure && httpOnly))).toEqual(new Set([true]));
  await button(page, 'Log out ann').click();
  await button(page, 'Log in').waitFor();
});
