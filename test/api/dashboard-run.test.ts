import { existsSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApiFleet } from '../support/api.ts';
import { CHROMIUM, hasChromium, logIn } from '../support/browser.ts';
import { button, fillCommand, region, row, textOf, useDashboard } from '../support/dashboard.ts';
import { plain } from '../support/fleet.ts';
import { marksIn } from '../support/marks.ts';

describe.skipIf(!hasChromium)(`the dashboard runs what was shown, once (skipped without ${CHROMIUM})`, () => {
  const visit = useDashboard();
  let fleet: Awaited<ReturnType<typeof startApiFleet>>;
  beforeAll(async () => {
    fleet = await startApiFleet({ minions: { web1: { grains: { url: 'http://x' } } } }, () => {});
  });
  afterAll(() => fleet?.close());

  const field = (page, name = 'Arguments') => page.getByRole('textbox', { name });
  const run = (page) => button(page, 'Run on 1 minion');
  const succeeded = (page) => region(page, '1 minion succeeded').waitFor();
  const jidOf = (page) => /\d{20}/.exec(page.url())[0];
  const editAgain = (page) => page.getByRole('link', { name: 'Edit and run again' }).click();

  async function jobsWith(text: string) {
    await fleet.catchUp();
    return fleet.events.filter(({ tag, data }) => tag.endsWith('/new') && JSON.stringify(data.arg)?.includes(text));
  }

  test('Back and a reload keep the arguments, which stay out of the address', async () => {
    const touch = (name) => JSON.stringify({ [name]: { 'file.managed': [{ name: fleet.path(name) }] } });
    fleet.write('salt/top.sls', "base: {'*': [motd, rest]}");
    for (const name of ['motd', 'rest']) fleet.write(`salt/${name}.sls`, touch(name));
    const page = await visit(fleet, '', { loads: 2 });
    await fillCommand(page, 'web1', 'state.apply', 'motd');
    await button(page, 'Dry run').click();
    await region(page, '1 minion would change').waitFor();
    await page.goBack();
    expect(await field(page).inputValue()).toBe('motd');
    await page.reload();
    expect(await field(page).inputValue()).toBe('motd');
    expect(page.url()).not.toContain('motd');
    await run(page).click();
    await succeeded(page);
    expect(['motd', 'rest'].map((name) => existsSync(fleet.path(name)))).toEqual([true, false]);
  });

  test('a form whose arguments are gone does not run, in another tab or after a logout', async () => {
    const page = await visit(fleet);
    await fillCommand(page, 'web1', 'test.echo', 'private');
    await expect.poll(() => page.url()).toMatch(/web1.*test\.echo/);
    const other = await visit(fleet, new URL(page.url()).hash);
    await button(page, 'Log out admin').click();
    await logIn(page, 'admin');
    for (const tab of [page, other]) {
      await textOf(tab.getByRole('alert')).toContain('Type them again');
      expect([await field(tab).inputValue(), await run(tab).isDisabled()]).toEqual(['', true]);
      await field(tab).press('Enter');
    }
    await field(page).fill('retyped');
    await run(page).click();
    await succeeded(page);
    await button(other, 'It had none').click();
    await expect.poll(() => run(other).isEnabled()).toBe(true);
    expect(fleet.events.filter(({ tag, data }) => tag.endsWith('/new') && data.fun === 'test.echo')).toHaveLength(1);
  });

  test('any number of clicks starts one job, and Back and Run start the next', async () => {
    const page = await visit(fleet);
    await fillCommand(page, 'web1', 'test.echo', 'clicks');
    for (let round = 1; round <= 5; round++) {
      await expect.poll(() => run(page).isEnabled()).toBe(true);
      // Clicks before the next render, while the request is under way, and between its answer and the next page.
      await run(page).evaluate((element) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => {
          if (!element.isConnected) return;
          element.click();
          element.click();
          port2.postMessage(0);
        };
        port2.postMessage(0);
      });
      await succeeded(page);
      expect(await jobsWith('clicks')).toHaveLength(round);
      await page.goBack();
    }
  });

  test('a lost reply is named as such, and running again finds the job, also after a reload', async () => {
    const { marking, marks } = marksIn(fleet);
    const page = await visit(fleet, '', { loads: 2 });
    await fillCommand(page, 'web1', 'cmd.run', `'${marking('lost')}'`);
    await page.route('**/muster/jobs', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await run(page).click();
    await textOf(page.getByRole('alert')).toContain('may or may not have started');
    await page.reload();
    await textOf(page.getByRole('alert')).toContain('may or may not have started');
    await run(page).click();
    await succeeded(page);
    expect([(await jobsWith(marking('lost'))).length, marks('lost')]).toEqual([1, 1]);
  });

  test.each([
    [['echo "port: 80 # web"; cat', 'stdin=1.10'], `'echo "port: 80 # web"; cat' stdin=1.10`, 'port: 80 # web\n1.10'],
    [['echo one\necho two'], "'echo one\necho two'", 'one\ntwo'],
  ])('shows and runs again the words %j as they were typed', async (words, line, output) => {
    const { stdout } = await fleet.run('salt', '--async', 'web1', 'cmd.run', ...words);
    const page = await visit(fleet, '#/jobs');
    await textOf(row(page, 'cmd.run').first()).toContain(line.replace('\n', '↵'));
    await row(page, 'cmd.run').first().getByRole('link').click();
    await textOf(region(page, 'Summary')).toContain(line);
    await editAgain(page);
    // An edit makes the browser's own reading of the field the one that counts.
    await field(page).press('Control+End');
    await page.keyboard.type(' ');
    expect(await field(page).inputValue()).toBe(`${line} `);
    await run(page).click();
    await succeeded(page);
    expect(stdout).not.toContain(jidOf(page));
    expect(await fleet.runner('jobs.lookup_jid', jidOf(page))).toEqual({ web1: output });
  });

  test('runs again a job of values with its delimiter, and says why it cannot for several functions', async () => {
    const target = { tgt: 'url|http://x', tgt_type: 'grain', delimiter: '|' };
    const call = { fun: 'test.arg', arg: ['1.10', 'a=b', 'x # y', { 80: [null] }], kwarg: { on: 'yes' } };
    const { jid, outcomes } = await fleet.client.run({ ...target, calls: [call] });
    const page = await visit(fleet, `#/jobs/${jid}`);
    await editAgain(page);
    await run(page).click();
    await succeeded(page);
    const { args, kwargs } = (await fleet.runner('jobs.lookup_jid', jidOf(page))).web1;
    expect([args, kwargs.on]).toEqual([plain(outcomes.get('web1').result.return).args, 'yes']);

    const several = await fleet.client.run({ tgt: 'web1', calls: [{ fun: 'test.ping' }, call] });
    await page.goto(`${fleet.url}/ui/#/jobs/${several.jid}`);
    await textOf(page.getByRole('main')).toContain('cannot be run again from here. It runs a list of functions');
  });

  test('a masked secret has to be typed again', async () => {
    const calls = [{ fun: 'test.arg', kwarg: { password: 'typed-first' } }];
    const page = await visit(fleet, `#/jobs/${(await fleet.client.run({ tgt: 'web1', calls })).jid}`, { loads: 2 });
    await editAgain(page);
    await run(page).waitFor();
    await page.reload();
    await textOf(page.getByRole('alert')).toContain('Type each again in place of **********');
    expect(await run(page).isDisabled()).toBe(true);
    await field(page).fill('password=typed-again');
    await run(page).click();
    await succeeded(page);
  });

  test('a mistyped id shows in the preview, on the job and in the list', async () => {
    const page = await visit(fleet);
    await fillCommand(page, 'web1,wbe2', 'test.ping');
    await page.getByLabel('Kind of target').selectOption('list');
    await textOf(region(page, 'Target preview')).toMatch(/1 without an accepted key.*wbe2/s);
    await run(page).click();
    await succeeded(page);
    await textOf(region(page, '1 minion without a key')).toContain('wbe2');
    await page.getByRole('link', { name: 'Jobs' }).first().click();
    await textOf(row(page, 'wbe2').locator('.badge.bad')).toBe('1 without a key');
  });

  test('a minion for which the target is undecided shows in the preview and on the job', async () => {
    await fleet.client.wheel({ fun: 'key.gen_accept', arg: ['unseen'] });
    const page = await visit(fleet);
    await fillCommand(page, 'not G@role:db', 'test.ping');
    await page.getByLabel('Kind of target').selectOption('compound');
    await textOf(region(page, 'Target preview')).toMatch(/undecided.*unseen/s);
    await run(page).click();
    await succeeded(page);
    await textOf(region(page, '1 minion undecided')).toContain('unseen');
    await fleet.client.wheel({ fun: 'key.delete', arg: ['unseen'] });
  });

  test('a job does not reach a minion that the preview did not show', async () => {
    const page = await visit(fleet);
    await fillCommand(page, 'web*', 'test.echo', 'previewed');
    const acceptAnother = () => fleet.client.wheel({ fun: 'key.gen_accept', arg: ['web9'] });
    await page.route('**/muster/jobs', (route) => acceptAnother().then(() => route.continue()), { times: 1 });
    await run(page).click();
    await textOf(page.getByRole('alert')).toBe(
      'The target now selects other minions than its preview did. Nothing ran.',
    );
    await textOf(region(page, 'Target preview')).toContain('web9');
    expect(await jobsWith('previewed')).toEqual([]);
    await fleet.client.wheel({ fun: 'key.delete', arg: ['web9'] });
  });

  test('an open dialog does not override a decision that was made meanwhile', async () => {
    const keys = await startApiFleet({ master: { auto_accept: false } });
    const stateNow = async () => (await keys.client.listKeys())[0].state;
    keys.launchMinion('new', { rejected_retry: true });
    const page = await visit(keys, '#/keys');
    for (const [tile, action, meanwhile, state] of [
      ['Pending', 'Accept', 'reject', 'rejected'],
      ['Rejected', 'Delete', 'accept', 'accepted'],
      ['Accepted', 'Delete', 'reject', 'rejected'],
    ]) {
      await page.getByRole('button', { name: tile }).click();
      await button(page, `${action} new`).click();
      await keys.client.changeKeys(meanwhile, await keys.client.listKeys());
      await button(page.getByRole('dialog'), action).click();
      await textOf(page.getByRole('alert')).toContain(`is ${state} now, and not ${tile.toLowerCase()}`);
      expect(await stateNow()).toBe(state);
    }

    const token = await keys.login('admin');
    const [{ id, fingerprint }] = (await keys.request('/muster/keys', { token })).body.keys;
    const { status } = await keys.request('/muster/keys', { token, body: { action: 'accept', id, fingerprint } });
    expect([status, await stateNow()]).toEqual([409, 'rejected']);
  });

  test('a logout while the master is away ends the session, also once it is back', async () => {
    const page = await visit(fleet, '', { loads: 2 });
    const [{ value: token }] = await page.context().cookies();
    await fleet.master.stop();
    await textOf(page.getByRole('alert')).toContain('The master does not answer');
    await button(page, 'Log out admin').click();
    await button(page, 'Log in').waitFor();
    await textOf(page.getByRole('main')).toContain('no longer takes your token');
    await fleet.startMaster();
    await page.reload();
    await button(page, 'Log in').waitFor();
    expect((await fleet.request('/presence', { token })).status).toBe(401);
  });

  test('a logout that does not arrive says so', async () => {
    const page = await visit(fleet);
    await page.route('**/logout', (route) => route.abort(), { times: 1 });
    await button(page, 'Log out admin').click();
    await textOf(page.getByRole('alert')).toContain('your login may still work');
    await button(page, 'Try again').click();
    await button(page, 'Log in').waitFor();
  });
});
