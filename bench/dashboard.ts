// Measures the fleet page with 5,000 accepted keys. Arrivals are fired as events: no minion runs.
import { generateIdentity } from '../packages/protocol/src/index.ts';
import { startApiFleet } from '../test/support/api.ts';
import { launchBrowser, logIn } from '../test/support/browser.ts';

const MINIONS = 5000;
const ROUNDS = 5;
const FRAMES = 100;
const EVENTS_AT_ONCE = 250;

const ids = Array.from({ length: MINIONS }, (_, index) => `node${String(index).padStart(4, '0')}`);
const files = Object.fromEntries(
  ids.map((id) => [`master/etc/salt/pki/master/minions/${id}`, generateIdentity().publicPem]),
);
const cleanups: (() => Promise<void>)[] = [];
const samples = new Map<string, number[]>();
const record = (what: string, value: number) => samples.set(what, [...(samples.get(what) ?? []), value]);

const scrollBy = (pixels: number): string => `(async () => {
  const list = document.querySelector('.window');
  for (let frame = 1; frame <= ${FRAMES}; frame++) {
    list.scrollTop = frame * ${pixels};
    await new Promise(requestAnimationFrame);
  }
})()`;

try {
  const fleet = await startApiFleet({ files }, (cleanup: () => Promise<void>) => cleanups.push(cleanup));
  const browser = await launchBrowser();
  cleanups.push(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async (): Promise<number> => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
  };
  const time = async (what: string, act: () => Promise<unknown>, divisor = 1): Promise<void> => {
    const [busyBefore, startedAt] = [await busyMs(), performance.now()];
    await act();
    record(`${what}: elapsed ms`, (performance.now() - startedAt) / divisor);
    record(`${what}: main thread CPU ms`, ((await busyMs()) - busyBefore) / divisor);
  };
  const tileReads = (index: number, count: number) =>
    page
      .locator('.tiles strong')
      .nth(index)
      .filter({ hasText: count.toLocaleString('en') })
      .waitFor({ timeout: 120_000 });

  await page.goto(`${fleet.url}/ui/#/events`);
  await logIn(page, 'admin');
  for (let round = 0; round < ROUNDS; round++) {
    await page.getByText('Waiting for events').waitFor();
    await time('open the page', async () => {
      await page.evaluate("location.hash = '#/fleet'");
      await tileReads(0, MINIONS);
    });
    await time('a frame that scrolls 2 rows', () => page.evaluate(scrollBy(80)), FRAMES);
    await time('a frame that scrolls 49 rows', () => page.evaluate(scrollBy(1960)), FRAMES);
    record('rows in the document', await page.locator('tr[aria-rowindex]').count());
    await time('every minion arrives', async () => {
      const arrive = (id: string) =>
        fleet.client.fireEvent(`muster/presence/${id}/new`, { id, change: 'new', reason: 'connected' });
      for (let at = 0; at < MINIONS; at += EVENTS_AT_ONCE)
        await Promise.all(ids.slice(at, at + EVENTS_AT_ONCE).map(arrive));
      await tileReads(1, MINIONS);
    });
    await page.evaluate("location.hash = '#/events?tag=none'");
  }
  for (const [what, values] of samples) {
    values.sort((a, b) => a - b);
    console.log(`${what.padEnd(50)} median ${values[ROUNDS >> 1]?.toFixed(1)}, worst ${values.at(-1)?.toFixed(1)}`);
  }
} finally {
  for (const cleanup of cleanups.reverse()) await cleanup();
}
