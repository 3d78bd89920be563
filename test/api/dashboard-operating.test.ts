import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApiFleet } from '../support/api.ts';
import { CHROMIUM, hasChromium } from '../support/browser.ts';
import { button, confirm, fillCommand, go, region, row, textOf, useDashboard } from '../support/dashboard.ts';
import { joinMinions } from '../support/estate.ts';
import { until } from '../support/fleet.ts';
import { sceneIn } from '../support/rollout.ts';

const MOTD = 'motd: {file.managed: [name: "{{ opts.root_dir }}/motd", contents: Welcome]}';

describe.skipIf(!hasChromium)(`operating from the dashboard (skipped without ${CHROMIUM})`, () => {
  const visit = useDashboard();
  let fleet: Awaited<ReturnType<typeof startApiFleet>>;
  beforeAll(async () => {
    const files = { 'salt/top.sls': "base: {'*': [motd]}", 'salt/motd.sls': MOTD };
    fleet = await startApiFleet({ master: { auto_accept: false }, files }, () => {});
    await joinMinions(fleet, ['web1', 'web2', 'web3'], ['new1', 'new2', 'odd']);
  });
  afterAll(() => fleet?.close());

  const main = (page) => textOf(page.getByRole('main'));
  const motdOf = (id) => readFileSync(fleet.path(id, 'motd'), 'utf8');
  const waitingFor = (name) => `until [ -e ${fleet.path(name)} ]; do sleep 0.02; done`;
  const progress = (page) => textOf(page.getByRole('table', { name: 'Progress' }).locator('tbody'));
  async function fillRollout(page, options) {
    await page.getByText('Roll out in steps').click();
    for (const [label, text] of Object.entries(options)) await page.getByLabel(label, { exact: true }).fill(text);
  }
  async function startScene(page, scene, options) {
    await fillCommand(page, 'web*', 'cmd.run', `'${scene.words[1]}' template=jinja`);
    await fillRollout(page, options);
    await button(page, 'Roll out to 3 minions').click();
  }

  test('finds drift, shows its diff, and repairs it by a plan with a canary', async () => {
    await fleet.job('web*', 'state.apply');
    const page = await visit(fleet, '#/compliance');
    await main(page).toMatch(/Compliant\s+3/);
    expect(await button(page, 'Plan the repair').isDisabled()).toBe(true);
    for (const id of ['web1', 'web3']) fleet.write(`${id}/motd`, 'Come in\n');
    await button(page, 'Check now').click();
    await textOf(page.getByRole('status')).toContain('3 previewed');
    await textOf(page.getByRole('table')).toMatch(/web1\s+Drifted.*web3\s+Drifted.*web2\s+Compliant/s);
    await button(page, 'By state').click();
    await textOf(region(page, 'By state')).toMatch(/motd.*1 minion, since.*web1.*-Come in.*\+Welcome.*web3/s);

    await button(page, 'Plan the repair').first().click();
    await main(page).toMatch(/would change\s+web1.*-Come in.*would change\s+web3/s);
    await fillRollout(page, { Canary: '1', Gate: 'test.ping' });
    await button(page, 'Apply to 2 minions').click();
    await textOf(page.getByRole('dialog')).toMatch(/Canary\s+1\s+Gate\s+test\.ping/);
    expect(motdOf('web1')).toBe('Come in\n');
    await confirm(page, 'Apply');
    await progress(page).toMatch(/web1\s+Done\s+web3\s+Done/);
    expect(['web1', 'web3'].map(motdOf)).toEqual(['Welcome\n', 'Welcome\n']);
    await page.goBack();
    await textOf(region(page, 'Applied by')).toMatch(/Rollout complete.*2 succeeded/s);
    await go(page, '#/compliance');
    await main(page).toMatch(/Compliant\s+3/);
  });

  test('marks a dry run, and applies it for real with the rollout options that its form had', async () => {
    fleet.write('web2/motd', 'Come in\n');
    const page = await visit(fleet);
    await fillCommand(page, 'web2', 'state.apply', 'motd test=true');
    await fillRollout(page, { 'Batch size': '1' });
    await button(page, 'Dry run').click();
    await region(page, '1 minion would change').waitFor();
    expect(await page.getByRole('main').innerText()).not.toContain('succeeded');
    await page.getByRole('link', { name: 'Apply for real' }).click();
    expect(await page.getByRole('textbox', { name: 'Arguments' }).inputValue()).toBe('motd');
    await button(page, 'Roll out to 1 minion').click();
    await region(page, '1 minion succeeded').waitFor();
    expect(motdOf('web2')).toBe('Welcome\n');
  });

  test('follows a rollout, and pauses, resumes and stops it', async () => {
    const scene = sceneIn(fleet);
    const page = await visit(fleet);
    await startScene(page, scene, { Canary: '1', 'Batch size': '1' });
    await progress(page).toMatch(/web1\s+In flight\s+web2\s+Waiting\s+web3\s+Waiting/);
    await button(page, 'Pause').click();
    await page.getByText('The rollout is paused').waitFor();
    scene.set('go', 'web1');
    await progress(page).toMatch(/web1\s+Done\s+web2\s+Waiting/);
    await go(page, '#/rollouts');
    await textOf(region(page, 'Under way')).toMatch(/paused.*1 done.*2 waiting/s);
    await page.goBack();
    await button(page, 'Resume').click();
    await progress(page).toMatch(/web2\s+In flight/);
    await button(page, 'Stop').click();
    await confirm(page, 'Stop');
    await textOf(page.getByRole('alert')).toMatch(/has halted, and waits for the minions in flight.*admin/s);
    scene.set('go');
    await progress(page).toMatch(/web1\s+Done\s+web2\s+Done\s+web3\s+Spared/);
    expect(scene.started()).toBe('web1 web2');
  });

  test('says why a rollout halted, and counts a minion that failed its gate as failed', async () => {
    const scene = sceneIn(fleet);
    scene.set('go');
    scene.set('sick', 'web1');
    const page = await visit(fleet);
    await startScene(page, scene, { Canary: '1', Gate: scene.gateLine, 'Gate timeout': '0.2' });
    await textOf(page.getByRole('alert')).toContain('The canary web1 did not pass the gate');
    await progress(page).toMatch(/web1\s+Failed.*web2\s+Spared.*web3\s+Spared/s);
    await page.getByRole('link', { name: 'Edit and run again' }).click();
    await button(page, 'Roll out to 3 minions').waitFor();
    const typedIn = (label) => page.getByLabel(label, { exact: true }).inputValue();
    expect(await Promise.all(['Canary', 'Gate', 'Gate timeout'].map(typedIn))).toEqual(['1', scene.gateLine, '0.2']);
  });

  test("shows a command's output as it comes, whoever started it, and stops it", async () => {
    const jid = await fleet.publish(
      'web1',
      'cmd.run',
      `echo one; ${waitingFor('second')}; echo two; ${waitingFor('never')}`,
    );
    const page = await visit(fleet, `#/jobs/${jid}`);
    const output = textOf(page.getByRole('log', { name: 'Output of web1' }));
    await output.toMatch(/^one\s*$/);
    fleet.write('second', '');
    await output.toMatch(/^one\ntwo\s*$/);
    await button(page, 'Stop').click();
    await confirm(page, 'Stop');
    await textOf(region(page, '1 minion interrupted')).toContain('two');
    await button(page, 'Stop').waitFor({ state: 'detached' });
    expect((await fleet.job('web1', 'saltutil.find_job', jid)).web1.return).toEqual({});
  });

  test('has whole counts and the failure while it still reads the pages of a large job', async () => {
    const large = 'head -c 1500000 /dev/zero | tr -c x "\\n"';
    const command = `{% if grains.id == 'web3' %}${waitingFor('last')}; echo Disk full; false{% else %}echo {{ grains.id }}; ${large}; echo end{% endif %}`;
    const { jid } = await fleet.client.publish({
      tgt: 'web*',
      calls: [{ fun: 'cmd.run', arg: [command], kwarg: { template: 'jinja' } }],
    });
    const returnOf = (id) => until(`${id} has returned`, () => fleet.tagged(`salt/job/${jid}/ret/${id}`).length > 0);
    await Promise.all(['web1', 'web2'].map(returnOf));
    fleet.write('last', '');
    await returnOf('web3');
    const page = await visit(fleet);
    const held = [];
    await page.route(/cursor=/, (route) => held.push(route), { times: 1 });
    await go(page, `#/jobs/${jid}`);
    await textOf(region(page, '1 minion failed')).toContain('Disk full');
    await main(page).toMatch(/1 failed\s+2 succeeded.*not whole yet, with 1 more result to read/s);
    await until('the next page is asked for', () => held.length > 0);
    await held[0].continue();
    await expect.poll(() => region(page, '1 minion succeeded').count()).toBe(2);
    await main(page).not.toContain('not whole yet');
  });

  test('shows the states of a run as they end', async () => {
    const waits = (name) => `${name}: {cmd.run: [name: "${waitingFor(name)}"]}`;
    fleet.write('salt/slow.sls', ['early', 'late'].map(waits).join('\n'));
    const page = await visit(fleet);
    await fillCommand(page, 'web1', 'state.apply', 'slow');
    await button(page, 'Run on 1 minion').click();
    await region(page, '1 minion running').waitFor();
    fleet.write('early', '');
    await textOf(page.getByRole('log')).toContain('[1/2] changed early');
    fleet.write('late', '');
    await textOf(region(page, '1 minion succeeded')).toContain('2 changed');
  });

  test('keeps the real run as the last highstate, and marks one that did not render', async () => {
    fleet.write('web1/motd', 'Come in\n');
    await fleet.job('web1', 'state.apply');
    await fleet.job('web1', 'state.highstate', true);
    await fleet.client.run({ tgt: 'web1', calls: [{ fun: 'state.apply', kwarg: { mock: true } }] });
    const busy = await fleet.publish(
      'web1',
      'state.single',
      'cmd.run',
      `touch ${fleet.path('busy')}; ${waitingFor('free')}`,
    );
    await until('the state has begun', () => existsSync(fleet.path('busy')));
    expect((await fleet.job('web1', 'state.apply')).web1.return[0]).toContain(busy);
    fleet.write('free', '');
    const page = await visit(fleet, '#/fleet/web1');
    await textOf(region(page, 'Last highstate')).toMatch(/succeeded.*1 changed.*-Come in/s);

    await until('the state has ended', () => fleet.tagged(`salt/job/${busy}/ret/web1`).length > 0);
    fleet.write('salt/motd.sls', '{{ missing }}');
    await fleet.job('web1', 'state.apply');
    fleet.write('salt/motd.sls', MOTD);
    await textOf(region(page, 'Last highstate').locator('.badge.bad')).toBe('failed');
    await textOf(region(page, 'Last highstate')).toContain('missing');
  });

  test('runs an orchestration dry and then for real, and a runner', async () => {
    fleet.write('salt/orch.sls', 'mend: {salt.state: [tgt: web3, sls: motd]}');
    fleet.write('web3/motd', 'Come in\n');
    const page = await visit(fleet, '#/run');
    await button(page, 'On the master').click();
    await page.getByRole('textbox', { name: 'Function' }).fill('state.orchestrate');
    await page.getByRole('textbox', { name: 'Arguments' }).fill('orch');
    await button(page, 'Dry run').click();
    await textOf(region(page, 'The master would change')).toContain('mend');
    expect(motdOf('web3')).toBe('Come in\n');
    await page.getByRole('link', { name: 'Apply for real' }).click();
    await button(page, 'Run on the master').click();
    await textOf(region(page, 'The master succeeded')).toMatch(/mend.*web3.*-Come in/s);
    await go(page, '#/run?on=master&fun=manage.present');
    await button(page, 'Run on the master').click();
    await textOf(region(page, 'The master succeeded')).toMatch(/succeeded\s+web1\s+web2\s+web3\s*$/);
  });

  test('finds an old failed job, keeps the search and the page in the address, and keeps the focus', async () => {
    const { jid } = await fleet.client.run({
      tgt: 'web*',
      calls: [{ fun: 'cmd.run', arg: ['test $(echo {{ grains.id }}) != web2 # Backup'], kwarg: { template: 'jinja' } }],
    });
    for (let count = 0; count < 55; count++) await fleet.job('web1', 'test.ping');
    const page = await visit(fleet, '#/jobs', { loads: 2 });
    const commands = () => expect.poll(() => page.getByRole('table').getByRole('link').allInnerTexts());
    const isNewestPage = () => commands().toSatisfy((names) => new Set(names).size === 1 && names[0] === 'test.ping');
    await isNewestPage();
    await button(page, 'Older').press('Enter');
    await row(page, 'Backup').waitFor();
    expect(await page.evaluate('document.activeElement.textContent')).toBe('Older');
    await row(page, 'Backup').getByRole('link').click();
    await region(page, '1 minion failed').waitFor();
    await page.goBack();
    await row(page, 'Backup').waitFor();
    await page.goBack();
    await isNewestPage();

    await page.getByLabel('Words of the command').fill('BACKUP cmd');
    await page.getByLabel('Outcome').selectOption('failed');
    await page.getByRole('textbox', { name: 'Minion' }).fill('WEB[13]');
    await main(page).toContain('No job matches');
    await page.getByRole('textbox', { name: 'Minion' }).fill('*2');
    await commands().toEqual(['cmd.run']);
    await page.reload();
    await commands().toEqual(['cmd.run']);
    await go(page, `#/jobs?find=${jid}`);
    await textOf(page.getByRole('table')).toMatch(/1 failed\s+2 succeeded/);
  });

  test('deletes a pending key, accepts many, invites a machine, and shows it all in the audit trail', async () => {
    const page = await visit(fleet, '#/keys');
    const states = async () => Object.fromEntries((await fleet.client.listKeys()).map(({ id, state }) => [id, state]));
    await button(page, 'Delete odd').click();
    await confirm(page, 'Delete');
    await row(page, 'odd').waitFor({ state: 'detached' });
    await page.getByLabel('Select all').check();
    await button(page, 'Accept the selected keys').click();
    await fleet.client.wheel({ fun: 'key.reject', arg: ['new2'] });
    await confirm(page, 'Accept');
    await textOf(page.getByRole('alert')).toMatch(/1 key did not change.*new2 is rejected now/s);
    expect(await states()).toMatchObject({ new1: 'accepted', new2: 'rejected' });

    await button(page, 'Invite a machine').click();
    await page.getByLabel('Minion id').fill('db1');
    await button(page, 'Invite').click();
    await textOf(page.getByRole('dialog')).toMatch(
      /muster join --master 127\.0\.0\.1:\d+ --id db1 --finger \S+ --token \S+/,
    );
    await button(page, 'Done').click();
    await button(page, 'Revoke the invitation of db1').click();
    await region(page, 'Open invitations').waitFor({ state: 'detached' });

    await page.getByRole('link', { name: 'Audit' }).click();
    await page.getByRole('textbox', { name: 'User' }).fill('adm*');
    await page.getByLabel('Kind').selectOption('key');
    const entries = () =>
      expect.poll(async () =>
        (await page.locator('summary').allInnerTexts()).map((text) => text.split('\n').slice(2).join(' ')),
      );
    await entries().toEqual(
      ['revoke db1', 'invite db1', 'accept new1', 'delete odd'].map((what) => `admin ${what} api 127.0.0.1`),
    );
    await page.getByLabel('To', { exact: true }).fill('2020-01-01');
    await main(page).toContain('No entry matches');
  });
});
