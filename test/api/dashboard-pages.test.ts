import { existsSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ADMIN, startApiFleet } from '../support/api.ts';
import { CHROMIUM, hasChromium, logIn } from '../support/browser.ts';
import { button, everyPage, go, region, textOf, useDashboard } from '../support/dashboard.ts';
import { until } from '../support/fleet.ts';
import { startApi } from '../support/logins.ts';

const USERS = {
  admin: ADMIN,
  pinger: [{ 'web*': ['test.ping'] }],
  planner: [{ 'web*': [{ 'state.apply': { kwargs: { test: 'True' } } }] }],
};

describe.skipIf(!hasChromium)(`every page of the dashboard (skipped without ${CHROMIUM})`, () => {
  const visit = useDashboard();
  let fleet: Awaited<ReturnType<typeof startApiFleet>>;
  const jobs = { plan: '', rollout: '', ofAll: '' };
  beforeAll(async () => {
    const files = {
      'salt/top.sls': 'base: {web1: [motd], db1: [fine]}',
      'salt/motd.sls': 'motd: {file.managed: [name: "{{ opts.root_dir }}/motd", contents: Welcome]}',
      'salt/fine.sls': 'fine: test.nop',
    };
    fleet = await startApiFleet({ users: USERS, minions: ['web1', 'db1'], files }, () => {});
    const { client } = fleet;
    jobs.ofAll = (await client.run({ tgt: '*', calls: [{ fun: 'state.apply', kwarg: { test: true } }] })).jid;
    jobs.plan = (await client.run({ tgt: 'web1', calls: [{ fun: 'state.apply' }], plan: true })).jid;
    jobs.rollout = (await client.startRollout({ tgt: 'web1', calls: [{ fun: 'test.ping' }], size: 1 })).jid;
    await client.rolloutStatus(jobs.rollout, { untilEnd: true });
  });
  afterAll(() => fleet?.close());

  const main = (page) => textOf(page.getByRole('main'));
  const alerts = (page) => textOf(page.getByRole('alert'));
  const daemons = {
    'the master': {
      banner: 'The master does not answer',
      stop: () => fleet.master.stop('SIGKILL'),
      async start() {
        await fleet.startMaster();
        // Unlike a runner, this waits, and so leaves few jobs in the pages' lists.
        const answers = async () => Object.values(await fleet.job('*', 'test.true')).filter((each) => each.return);
        await until('the minions are back', async () => (await answers()).length === 2);
      },
    },
    'salt-api': {
      banner: 'The connection to salt-api is lost',
      stop: () => fleet.api.stop('SIGKILL'),
      start: () => Object.assign(fleet, { api: fleet.launch('salt-api') }),
    },
  };

  /** A browser of its own for each, since one allows only six connections to a host. */
  async function openEveryPage(place = (own) => own) {
    const tabs = [];
    for (const [own, text] of Object.entries(everyPage(jobs)))
      tabs.push({ own, text, page: await visit(fleet, place(own)) });
    return tabs;
  }

  test('stays through an outage of either daemon, says so, and catches up', async () => {
    const tabs = await openEveryPage();
    for (const { page, text } of tabs) await main(page).toMatch(text);
    for (const { banner, stop, start } of Object.values(daemons)) {
      await stop();
      for (const { page, text, own } of tabs) {
        await alerts(page).toContain(banner);
        // The form has no current preview, and so no count.
        await main(page).toMatch(own.includes('tgt=') ? /test\.ping/ : text);
      }
      // Opened anew, a page has nothing to show until the outage is over.
      for (const { page } of tabs) await page.evaluate("dispatchEvent(new Event('hashchange'))");
      await start();
      for (const { page, text } of tabs) {
        await main(page).toMatch(text);
        await alerts(page).toBe('');
      }
    }
  }, 300_000);

  test('catches up after a reload in an outage, and takes back the error of an action', async () => {
    const { stop, start } = daemons['the master'];
    const [reloaded, acting] = [await visit(fleet, '#/fleet', { loads: 2 }), await visit(fleet, '#/fleet/db1')];
    await button(acting, 'Check now').waitFor();
    await stop();
    await reloaded.reload();
    await button(acting, 'Check now').click();
    for (const page of [reloaded, acting]) await alerts(page).toContain('No master is running');
    await start();
    await main(reloaded).toMatch(/web1\s+Present/);
    await textOf(acting.getByRole('status')).toContain('The outage is over');
    for (const page of [reloaded, acting]) await alerts(page).toBe('');
  });

  test('tells a limited user what is withheld, and shows nothing of other minions', async () => {
    const page = await visit(fleet, '', { user: 'pinger' });
    await textOf(page.getByRole('navigation')).toMatch(/^\s*Fleet\s+Jobs\s+Rollouts\s+Run\s+Events\s*$/);
    const limited = {
      '#/fleet/web1': /does not show this minion's highstates.*test\.ping.*does not allow grains\.items/s,
      '#/compliance': /You may not see drift/,
      '#/compliance?by=state': /You may not see drift/,
      '#/jobs': /test\.ping/,
      '#/jobs?find=state.apply': /Nothing that you may see/,
      [`#/jobs/${jobs.plan}`]: /There is no job/,
      '#/rollouts': /Rollout complete/,
      '#/run?on=master&fun=manage.present': /Run on the master/,
      '#/keys?show=accepted': /You may not list keys/,
      '#/audit': /You may not read the audit trail/,
    };
    for (const [place, text] of Object.entries({ ...everyPage(jobs), ...limited })) {
      await go(page, place);
      await main(page).toMatch(text);
      expect(await page.getByRole('main').innerText(), place).not.toMatch(/db1|motd/);
    }
    expect(await fleet.runner('audit.list')).not.toContainEqual(
      expect.objectContaining({ kind: 'refusal', user: 'pinger' }),
    );
  });

  test('lets a user who may only plan see the drift in reach and plan its repair, but not apply it', async () => {
    const page = await visit(fleet, '#/compliance', { user: 'planner' });
    await main(page).toMatch(/Minions\s+1.*web1\s+Drifted/s);
    expect(await page.getByRole('main').innerText()).not.toMatch(/db1|over time/);
    await button(page, 'Plan the repair').click();
    await textOf(region(page, 'Plan')).toContain('does not let you apply it');
    await go(page, `#/jobs/${jobs.ofAll}`);
    await region(page, '1 minion would change').waitFor();
    expect(await page.getByRole('main').innerText()).not.toContain('db1');
    await page.getByRole('link', { name: 'Apply for real' }).click();
    await page.getByRole('button', { name: 'Run on 1 minion' }).click();
    await alerts(page).toContain('planner may not run state.apply');
    expect(existsSync(fleet.path('web1/motd'))).toBe(false);
  });

  test('keeps the logins of two dashboards on one host apart', async () => {
    const external_auth = { file: { '^filename': fleet.path('etc/users'), ...USERS } };
    const { port } = await startApi(fleet, { external_auth });
    const first = await visit(fleet, '', { loads: 3 });
    const [second] = await Promise.all([first.waitForEvent('popup'), first.evaluate(`void open('about:blank')`)]);
    await second.goto(`http://127.0.0.1:${port}/ui/`);
    await logIn(second, 'pinger');
    await button(second, 'Log out pinger').waitFor();
    await first.reload();
    await button(first, 'Log out admin').waitFor();
    await button(second, 'Log out pinger').click();
    await button(second, 'Log in').waitFor();
    await first.reload();
    await button(first, 'Log out admin').waitFor();
  });
});
