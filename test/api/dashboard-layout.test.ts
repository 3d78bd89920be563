import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CHROMIUM, hasChromium } from '../support/browser.ts';
import { button, go, region, textOf, useDashboard } from '../support/dashboard.ts';
import { DB, PENDING, startEstate, WEB } from '../support/estate.ts';
import { accessibilityFaults, layoutFaults } from '../support/layout.ts';

/** A folder, for a picture of every scene at each width and in both themes. */
const { SCREENSHOTS } = process.env;
const WIDTHS = [1280, 768, 390];
const IDS = [...WEB, ...DB, ...PENDING];

const weekOfDrift = () =>
  [0, 1, 4, 2, 0, 1, 3].map((drifted, day) => ({
    time: new Date(Date.now() - (7 - day) * 86_400_000).toISOString(),
    compliant: 5 - drifted,
    drifted: Math.min(drifted, 2),
    failed: Math.max(drifted - 2, 0),
    unknown: 0,
  }));

describe.skipIf(!hasChromium)(`the dashboard on a fleet like a real one (skipped without ${CHROMIUM})`, () => {
  const visit = useDashboard();
  let fleet: Awaited<ReturnType<typeof startEstate>>;
  beforeAll(async () => {
    fleet = await startEstate(() => {});
  }, 180_000);
  afterAll(() => fleet?.close());

  const shows = (page, text) => textOf(page.locator('body')).toMatch(text);
  const job = (name) => () => `#/jobs/${fleet.jobs[name]}`;
  /** Each has its place, and what brings it to its full state. */
  const scenes = {
    fleet: [() => '#/fleet', (page) => shows(page, /Lost.*was lost/s)],
    minion: [
      () => `#/fleet/${WEB[2]}`,
      (page) => shows(page, /No absence.*migrate-database.*Last highstate.*120 changed.*state\.apply/s),
    ],
    'lost minion': [
      () => `#/fleet/${DB[1]}`,
      (page) => shows(page, /1 absence.*Compliant.*120 changed.*state\.apply/s),
    ],
    compliance: [
      () => '#/compliance',
      async (page) => {
        // The master would take a week to note this.
        await page.route('**/muster/drift/history', (route) => route.fulfill({ json: { points: weekOfDrift() } }));
        await page.evaluate("dispatchEvent(new Event('hashchange'))");
        await page.getByRole('img', { name: 'At most 4 had failed or drifted' }).hover({ position: { x: 2, y: 2 } });
        await shows(page, /5 compliant.*1 state would change/s);
      },
    ],
    'compliance by state': [() => '#/compliance?by=state', (page) => shows(page, /\+Release 7/)],
    jobs: [() => '#/jobs', (page) => shows(page, /Rollout halted/)],
    highstate: [job('highstate'), (page) => shows(page, /is locked/)],
    'several functions': [job('several'), (page) => shows(page, /\+Release 9/)],
    orchestration: [job('orchestration'), (page) => shows(page, /\+Release 8/)],
    'dry run': [job('dryRun'), (page) => shows(page, /\+Release 7/)],
    plan: [
      job('plan'),
      async (page) => {
        await page.getByText('Roll out in steps').click();
        await page.getByLabel('Canary').waitFor();
      },
    ],
    rollout: [job('rollout'), (page) => shows(page, /Spared.*not started/s)],
    'deep value': [
      () => '#/run',
      async (page) => {
        const levels = Array.from({ length: 30 }, (_, level) => `level_${level}`);
        const deep = levels.reduce((inner, key) => ({ [key]: [inner] }), 'The value at the bottom of it all');
        await go(page, `#/jobs/${await fleet.publish(WEB[0], 'test.arg', deep)}`);
        await shows(page, /succeeded.*at the bottom/s);
      },
    ],
    'running job': [
      () => '#/run',
      async (page) => {
        const lines = `for n in $(seq 40); do printf '\\033[32mUnpacking\\033[0m libexample-%s (2.14.1-3+deb12u1) over (2.14.1-3) ...\\n' $n; done`;
        await go(page, `#/jobs/${await fleet.publish('web*', 'cmd.run', `${lines}; sleep 600`)}`);
        await expect.poll(() => page.getByRole('log').filter({ hasText: 'libexample-40' }).count()).toBe(WEB.length);
      },
    ],
    login: [
      () => '',
      (page) =>
        button(page, 'Log out admin')
          .click()
          .then(() => button(page, 'Log in').waitFor()),
    ],
    rollouts: [() => '#/rollouts', (page) => shows(page, /is under way.*Rollout halted/s)],
    run: [
      () => '#/run?tgt=*&fun=state.apply',
      async (page) => {
        await page.getByText('Roll out in steps').click();
        await shows(page, /Canary.*1 absent.*Takes/s);
      },
    ],
    'invalid target': [() => `#/run?tgt_type=compound&tgt=L@${WEB.join()} AND db*`, (page) => shows(page, /\^.*more/s)],
    keys: [
      () => '#/keys',
      async (page) => {
        await page.getByLabel('Select all').check();
        await shows(page, /2 selected/);
      },
    ],
    'key dialog': [
      () => '#/keys?show=accepted',
      async (page) => {
        await page.getByLabel('Select all').check();
        await button(page, 'Delete the selected keys').click();
        await page.getByRole('dialog').waitFor();
      },
    ],
    invitation: [
      () => '#/keys',
      async (page) => {
        await button(page, 'Invite a machine').click();
        await page.getByLabel('Minion id').fill('web-prod-fra-04.example.com');
        await button(page, 'Invite').click();
        await shows(page, /Revoke.*muster join/s);
      },
    ],
    audit: [
      () => '#/audit',
      async (page) => {
        await page.locator('summary', { hasText: 'test.ping' }).first().click();
        await shows(page, /Open the job/);
      },
    ],
    events: [
      () => '#/events',
      async (page) => {
        await page.getByText('Waiting for events').waitFor();
        await fleet.job(DB[0], 'state.apply');
        await page.getByText(`/ret/${DB[0]}`).click();
        await shows(page, /200 unchanged/);
      },
    ],
  };

  test.each(Object.keys(scenes))('%s can be read and used at every width', async (name) => {
    const [place, prepare] = scenes[name];
    const page = await visit(fleet, place());
    await prepare(page);
    await expect.poll(() => page.getByText('Loading…').count()).toBe(0);
    for (const [index, width] of WIDTHS.entries()) {
      await page.setViewportSize({ width, height: 1000 });
      await expect.poll(() => layoutFaults(page, IDS), { message: `at ${width} px` }).toEqual([]);
      for (const colorScheme of ['light', 'dark']) {
        await page.emulateMedia({ colorScheme });
        // The check is slow, so it takes the widest layout in one theme and the narrowest in the other.
        if (index === (colorScheme === 'light' ? 0 : WIDTHS.length - 1))
          expect(await accessibilityFaults(page), `at ${width} px`).toEqual([]);
        if (SCREENSHOTS)
          await page.screenshot({ path: `${SCREENSHOTS}/${name} ${width} ${colorScheme}.png`, fullPage: true });
      }
    }
  });

  test('the checks find a cut id, a squeezed value, a control off the screen and a nameless button', async () => {
    const page = await visit(fleet, '#/fleet');
    await shows(page, /Lost/);
    await page.evaluate(() => {
      const style = (selector, rules) => Object.assign(document.querySelector(selector).style, rules);
      style('td a', { display: 'block', width: '90px', overflow: 'hidden', whiteSpace: 'nowrap' });
      style('td code', { display: 'block', width: '20px' });
      style('.heading .button', { translate: '100vw' });
      document.querySelector('main').append(document.createElement('button'));
    });
    const faults = (await layoutFaults(page, IDS)).join('\n');
    for (const fault of [`${DB[0]} is cut`, '"127.0.0.1" is squeezed', 'cannot be reached'])
      expect(faults).toContain(fault);
    expect((await accessibilityFaults(page)).join()).toContain('button-name');
  });

  test('a failure comes first, on the first screen, with its colours and not their codes', async () => {
    const page = await visit(fleet, job('highstate')());
    const failed = region(page, '1 minion failed');
    await textOf(failed.locator('summary').first()).toContain('migrate-database');
    await textOf(failed.locator('.tinted.bad')).toBe('ERROR');
    await textOf(failed.getByRole('definition')).toContain('ERROR the table "orders" is locked');
    expect((await failed.locator('.tinted.bad').boundingBox()).y).toBeLessThan(page.viewportSize().height);
  });

  test('an orchestration shows its stages, with their minions and diffs', async () => {
    const page = await visit(fleet, job('orchestration')());
    const stages = page.locator('.card > .padded > .states > .state');
    await textOf(stages.locator('> summary')).toMatch(/^deploy.*stage 2.*failed.*announce.*drain.*stage 1/s);
    await textOf(stages.first()).toMatch(new RegExp(`${WEB[2]}.*is locked.*${WEB[0]}.*-Release 7.*\\+Release 8`, 's'));
    await textOf(stages.last()).toMatch(new RegExp(`${WEB.join('\\s+')}\\s+drained\\s*$`));
  });
});
