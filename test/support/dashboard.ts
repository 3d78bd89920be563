import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser, logIn } from './browser.ts';

/** One browser for a whole file. Gives the function that opens a page of the dashboard and logs in. */
export function useDashboard() {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());
  return (fleet, place, options) => visit(browser, fleet, place, options);
}

/** The test fails if the page throws, breaks its security policy, asks another origin or is loaded again. */
export async function visit(browser, fleet, place = '', { user = 'admin', prefix = '', loads = 1, password } = {}) {
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  const seen = { faults: [], loads: 0 };
  onTestFinished(async () => {
    await page.close();
    expect(seen).toEqual({ faults: [], loads });
  });
  page.on('load', () => seen.loads++);
  page.on('pageerror', (error) => seen.faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(`${fleet.url}/`) || seen.faults.push(request.url()));
  await page.exposeFunction('reportViolation', (directive) => seen.faults.push(directive));
  await page.addInitScript(
    "addEventListener('securitypolicyviolation', (event) => reportViolation(event.violatedDirective))",
  );
  const response = await page.goto(`${fleet.url}${prefix}/ui${place}`);
  expect(response.headers()['content-security-policy']).toContain("default-src 'none'");
  if (!user) return page;
  await logIn(page, user, password);
  await page.getByText('Live', { exact: true }).waitFor();
  return page;
}

export const textOf = (locator) => expect.poll(async () => (await locator.allInnerTexts()).join('\n'));
export const row = (page, text) => page.getByRole('row').filter({ hasText: text });
export const region = (page, name) => page.getByRole('region', { name });
export const button = (page, name) => page.getByRole('button', { name, exact: true });

export async function fillCommand(page, target, fun, args = '') {
  await page.getByRole('link', { name: 'Run', exact: true }).click();
  await page.getByRole('heading', { name: 'Run' }).waitFor();
  await page.getByRole('textbox', { name: 'Target' }).fill(target);
  await page.getByRole('textbox', { name: 'Function' }).fill(fun);
  await page.getByRole('textbox', { name: 'Arguments' }).fill(args);
}

export const confirm = (page, action) => button(page.getByRole('dialog'), action).click();

/** Opens another place without loading the page again. */
export const go = (page, place) => page.evaluate(`location.hash = ${JSON.stringify(place)}`);

/**
 * Every page, with what it shows an administrator. The minion `web1` has to have a state `motd` that differs, which
 * `plan` has found, and `rollout` has to have pinged it.
 */
export function everyPage({ plan, rollout }) {
  return {
    '#/fleet': /web1\s+Present.*web1 arrived/s,
    '#/fleet/web1': /Presence.*It arrived.*Drifted.*No highstate among.*test\.ping.*Grains.*saltversion/s,
    '#/compliance': /Drifted\s+1.*now.*web1\s+Drifted/s,
    '#/compliance?by=state': /motd.*1 minion.*differs.*web1/s,
    '#/jobs': /test\.ping.*1 succeeded.*1 previewed/s,
    [`#/jobs/${plan}`]: /Apply to 1 minion.*1 minion would change/s,
    [`#/jobs/${rollout}`]: /web1\s+Done.*1 minion succeeded/s,
    '#/rollouts': /is under way.*Rollout complete.*Plan/s,
    '#/run?tgt=web1&fun=test.ping': /Run on 1 minion.*1 present.*salt '\*' test\.ping/s,
    '#/run?on=master&fun=manage.present': /salt-run manage\.present/,
    '#/keys?show=accepted': /web1\s+(\w\w:){31}/,
    '#/audit': /login.*test\.ping/s,
    '#/events': /Clear/,
  };
}
