import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser, logIn } from './browser.ts';

/** One browser for a whole file. Gives the function that opens a page of the dashboard and logs in. */
export function useDashboard() {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  /** The test fails if the page throws, breaks its security policy, asks another origin or is loaded again. */
  async function visit(fleet, place = '', { user = 'admin', prefix = '', loads = 1 } = {}) {
    const page = await browser.newPage();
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
    await logIn(page, user);
    await page.getByText('Live', { exact: true }).waitFor();
    return page;
  }

  return visit;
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
