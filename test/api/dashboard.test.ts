import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ADMIN, startApiFleet } from '../support/api.ts';
import { CHROMIUM, hasChromium, logIn } from '../support/browser.ts';
import { button, fillCommand, region, row, textOf, useDashboard } from '../support/dashboard.ts';

const HTML = '<img src=x onerror="document.title=1"><b>bold</b>';

describe.skipIf(!hasChromium)(`the dashboard (skipped without ${CHROMIUM})`, () => {
  const visit = useDashboard();
  const minionIds = (page) => expect.poll(() => page.getByRole('table').getByRole('link').allInnerTexts());

  test('logs in and out under a root_prefix, and keeps the login and the theme across a reload', async () => {
    const fleet = await startApiFleet({ rest: { root_prefix: '/salt' } });
    const page = await visit(fleet, '', { user: null, prefix: '/salt', loads: 2 });
    await logIn(page, 'admin', 'wrong');
    await textOf(page.getByRole('alert')).toContain('Could not authenticate');
    await logIn(page, 'admin');
    await button(page, 'Dark theme').click();
    await button(page, 'Light theme').waitFor();
    await page.reload();
    await textOf(page.getByRole('main')).toContain('No minions yet');
    expect(await page.evaluate('getComputedStyle(document.body).colorScheme')).toBe('dark');

    const [{ value: token }] = await page.context().cookies();
    await button(page, 'Log out admin').click();
    await button(page, 'Log in').waitFor();
    expect((await fleet.request('/salt/presence', { token })).status).toBe(401);
  });

  test('asks for a login when the token ends, and then goes on where it was', async () => {
    const fleet = await startApiFleet();
    const page = await visit(fleet, '#/jobs');
    const [{ value: token }] = await page.context().cookies();
    await fleet.request('/logout', { token, body: {} });
    await textOf(page.getByRole('main')).toContain('Your login has ended');
    await logIn(page, 'admin');
    await textOf(page.getByRole('main')).toContain('No jobs yet');
  });

  test('accepts and rejects a key, each only after a confirmation', async () => {
    const fleet = await startApiFleet({ master: { auto_accept: false } });
    const page = await visit(fleet, '#/keys');
    await textOf(page.getByRole('main')).toContain('No pending keys');
    fleet.launchMinion('web1');
    await textOf(page.getByRole('navigation')).toContain('1 pending');
    const [fingerprint] = /(\w\w:){31}\w\w/.exec((await fleet.run('salt-key', '-f', 'web1')).stdout);
    await textOf(row(page, 'web1')).toContain(fingerprint);
    await button(page, 'Accept web1').click();
    await button(page.getByRole('dialog'), 'Accept').click();
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['web1']);

    await page.getByRole('button', { name: 'Accepted' }).click();
    await button(page, 'Delete web1').click();
    await page.getByRole('dialog').waitFor();
    await page.keyboard.press('Enter');
    await button(page, 'Reject web1').click();
    await button(page.getByRole('dialog'), 'Reject').click();
    await expect.poll(() => fleet.tagged('muster/api/key').map(({ act }) => act)).toEqual(['accept', 'reject']);
    await textOf(page.getByRole('main')).toContain('No accepted keys');
  });

  test('shows a killed minion as lost, with the reason, and as present when it is back', async () => {
    const fleet = await startApiFleet({ minions: ['web1', 'web2'] });
    const page = await visit(fleet);
    await textOf(row(page, 'web1')).toContain('Present');
    await fleet.minions.web1.stop('SIGKILL');
    await textOf(row(page, 'web1')).toMatch(/Lost.*Connection closed/s);
    await textOf(region(page, 'Arrivals and losses')).toMatch(/web1 was lost.*Connection closed/s);
    await page.getByRole('button', { name: 'Present 1' }).click();
    await minionIds(page).toEqual(['web2']);
    await fleet.startMinion('web1');
    await minionIds(page).toEqual(['web1', 'web2']);
  });

  test('searches by a word or a target expression, from the keyboard', async () => {
    const fleet = await startApiFleet({ minions: { web1: {}, web2: { grains: { role: 'edge' } }, db1: {} } });
    const page = await visit(fleet, '#/jobs');
    await page.keyboard.type('gf');
    await minionIds(page).toEqual(['db1', 'web1', 'web2']);
    await page.keyboard.type('/EB');
    await minionIds(page).toEqual(['web1', 'web2']);
    const runLink = page.getByRole('link', { name: 'Run on this target' });
    expect(decodeURIComponent(await runLink.getAttribute('href'))).toContain('tgt=*[Ee][Bb]*');
    const target = page.getByRole('textbox', { name: 'Target' });
    await target.fill('G@role:web AND minion1');
    await textOf(page.getByRole('alert')).toMatch(/\n {2}G@role:web AND minion1\n {13}\^$/);
    expect(await button(page, 'Run on this target').isDisabled()).toBe(true);
    await target.fill('G@role:edge or db*');
    await minionIds(page).toEqual(['db1', 'web2']);
    await page.getByRole('table').getByRole('link', { name: 'db1' }).press('ArrowDown');
    await page.keyboard.press('Enter');
    await textOf(page.getByRole('heading', { level: 1 })).toContain('web2');
    await page.goBack();
    await minionIds(page).toEqual(['db1', 'web2']);
  });

  test('keeps only the rows in view in the document', async () => {
    const fleet = await startApiFleet();
    const ids = Array.from({ length: 150 }, (_, index) => `node${100 + index}`);
    await Promise.all(ids.map((id) => fleet.client.wheel({ fun: 'key.gen_accept', arg: [id] })));
    const page = await visit(fleet);
    await row(page, 'node100').hover();
    await page.mouse.wheel(0, 100_000);
    await textOf(row(page, 'node249')).toContain('Never seen');
    expect(await page.getByRole('row').count()).toBeLessThan(50);
  });

  test('previews a target, runs a job, and groups its outcomes as they arrive', async () => {
    const fleet = await startApiFleet({ minions: ['web1', 'web2', 'web3'] });
    await fleet.minions.web3.stop();
    const page = await visit(fleet);
    const command = `'until [ -e ${fleet.path('go')} ]; do sleep 0.05; done; echo finished'`;
    await fillCommand(page, 'web*', 'cmd.run', command);
    await textOf(region(page, 'Target preview')).toContain('2 present. 1 absent');
    await textOf(region(page, 'Function help')).toContain("salt '*' cmd.run");
    expect(await button(page, 'Dry run').isDisabled()).toBe(true);
    await button(page, 'Run on 2 minions').click();
    await region(page, '2 minions running').waitFor();
    fleet.write('go', '');
    await textOf(region(page, '2 minions succeeded')).toMatch(/web1\s+web2\s+finished\s*$/);
    await textOf(region(page, '1 minion not connected')).toContain('web3');

    await page.getByRole('link', { name: 'Edit and run again' }).click();
    expect(await page.getByRole('textbox', { name: 'Arguments' }).inputValue()).toBe(command);
    await page.getByRole('link', { name: 'Jobs' }).click();
    await textOf(row(page, 'cmd.run')).toMatch(/web\*.*2 succeeded.*1 not connected.*admin/s);
    await fleet.job('web1', 'test.ping');
    await textOf(row(page, 'test.ping')).toContain('1 succeeded');
  });

  test('shows the diff of a dry run, which changes nothing and is not the last highstate', async () => {
    const fleet = await startApiFleet({ minions: ['web1', 'web2'], files: { motd: 'old\n' } });
    const motd = (contents) =>
      JSON.stringify({ motd: { 'file.managed': [{ name: fleet.path('motd') }, { contents }] } });
    fleet.write('salt/top.sls', "base: {'*': [motd]}");
    fleet.write('salt/motd.sls', motd('first'));
    await fleet.job('web1', 'state.apply');
    fleet.write('salt/motd.sls', motd('second'));
    const page = await visit(fleet);
    await fillCommand(page, '*', 'state.apply');
    await button(page, 'Dry run').click();
    await textOf(region(page, '2 minions would change')).toContain('1 would change');
    await textOf(page.locator('.diff .bad')).toContain('-first');
    await textOf(page.locator('.diff .good')).toContain('+second');
    expect(readFileSync(fleet.path('motd'), 'utf8')).toBe('first\n');

    await page.getByRole('link', { name: 'web1' }).click();
    await textOf(region(page, 'Last highstate')).toMatch(/1 changed.*-old.*\+first/s);
    await textOf(region(page, 'Recent jobs')).toContain('test=True');
    await fleet.job('web1', 'state.highstate');
    await textOf(region(page, 'Last highstate')).toMatch(/1 changed.*-first.*\+second/s);
  });

  test('shows HTML from a minion as text, in grains, results and events', async () => {
    const fleet = await startApiFleet({ minions: { web1: { grains: { note: HTML, [HTML]: 'key' } } } });
    const page = await visit(fleet, '#/fleet/web1');
    const showsAsText = async (locator) => {
      await textOf(locator).toContain(HTML);
      expect(await page.locator('main img, main b').count()).toBe(0);
    };
    await showsAsText(region(page, 'Grains').getByRole('definition'));
    await showsAsText(region(page, 'Grains').getByRole('term'));
    await fleet.job('web1', 'grains.get', 'note');
    await page.getByRole('link', { name: 'grains.get' }).click();
    await showsAsText(region(page, '1 minion succeeded'));
    await page.getByRole('link', { name: 'Events' }).click();
    await page.getByText('Waiting for events').waitFor();
    await fleet.job('web1', 'grains.get', 'note');
    await page.getByText('/ret/web1').click();
    await showsAsText(page.getByRole('definition'));
  });

  test('shows numbers that JavaScript cannot read as JSON', async () => {
    const fleet = await startApiFleet({ minions: ['web1'] });
    const page = await visit(fleet, `#/jobs/${await fleet.publish('web1', 'test.arg', Number.NaN, 2n ** 63n - 1n)}`);
    await textOf(region(page, '1 minion succeeded')).toMatch(/NaN.*9223372036854775807/s);
  });

  test('tails the events that match a filter, and holds them back while paused', async () => {
    const fleet = await startApiFleet();
    const page = await visit(fleet, '#/events?tag=app/*/done');
    const tags = () => expect.poll(() => page.locator('summary code:first-of-type').allInnerTexts());
    await fleet.client.fireEvent('app/1/begun', {});
    await fleet.client.fireEvent('app/1/done', {});
    await tags().toEqual(['app/1/done']);
    await button(page, 'Pause').click();
    await fleet.client.fireEvent('app/2/done', {});
    await page.getByText('Paused, 1 new').waitFor();
    await tags().toEqual(['app/1/done']);
    await button(page, 'Resume').click();
    await tags().toEqual(['app/2/done', 'app/1/done']);
  });

  test('keeps an open event through a flood, and marks the events that it does not show', async () => {
    const fleet = await startApiFleet();
    const page = await visit(fleet, '#/events?tag=app/');
    const fire = (tag, count) => Promise.all(Array.from({ length: count }, () => fleet.client.fireEvent(tag, {})));
    await fleet.client.fireEvent('app/first', { note: 'being read' });
    await page.getByText('app/first').click();
    await fire('other/hidden', 7);
    await fire('app/second', 1);
    // The master's regular list of those present may come in between.
    await textOf(page.getByRole('main')).toMatch(/app\/second.*\n[78] events not shown.*app\/first/s);
    await page.getByLabel('Filter by tag').fill('');
    await expect.poll(() => page.getByText('other/hidden').count()).toBe(7);
    await fire('app/flood', 600);
    await textOf(page.getByRole('main')).toMatch(/50[89] events not shown.*app\/first/s);
    await textOf(page.getByRole('definition')).toContain('being read');
  });

  test('says when salt-api or the master is away, and catches up', async () => {
    const fleet = await startApiFleet({ minions: ['web1'] });
    const page = await visit(fleet);
    await textOf(row(page, 'web1')).toContain('Present');
    await fleet.api.stop('SIGKILL');
    await textOf(page.getByRole('alert')).toContain('The connection to salt-api is lost');
    await fleet.minions.web1.stop();
    fleet.launch('salt-api');
    await textOf(row(page, 'web1')).toMatch(/Lost.*Stopped cleanly/s);

    await fleet.master.stop();
    await textOf(page.getByRole('alert')).toContain('The master does not answer');
    await fleet.startMaster();
    await fleet.startMinion('web1');
    await textOf(row(page, 'web1')).toContain('Present');
    await textOf(page.getByRole('alert')).toBe('');
  });

  test('shows a user only what the access list allows, and a refusal does not end the login', async () => {
    const users = { admin: ADMIN, viewer: [{ 'web*': ['test.ping'] }] };
    const fleet = await startApiFleet({ users, minions: ['web1', 'db1'] });
    const page = await visit(fleet, '', { user: 'viewer' });
    await minionIds(page).toEqual(['web1']);
    expect(await page.getByRole('link', { name: 'Keys' }).count()).toBe(0);
    await fillCommand(page, 'web1', 'cmd.run', `'touch ${fleet.path('ran')}'`);
    await button(page, 'Run on 1 minion').click();
    await textOf(page.getByRole('alert')).toContain('viewer may not run cmd.run');
    await fillCommand(page, 'web1', 'test.ping');
    await button(page, 'Run on 1 minion').click();
    await textOf(region(page, '1 minion succeeded')).toContain('true');
    expect(existsSync(fleet.path('ran'))).toBe(false);
  });
});
