// Measures the pages for the fleet, compliance and a rollout with a swarm of 5,000 minions.
import { addApi } from '../test/support/api.ts';
import { launchBrowser, logIn } from '../test/support/browser.ts';
import { fewDiffer, storePlan, storeRecords } from './scale/drift-records.ts';
import { seconds } from './scale/measure.ts';
import { PING_ALL, Site, swarmIds, untilConnected } from './scale/site.ts';

const MINIONS = 5000;
const ROUNDS = 5;
const FRAMES = 100;
const EVENTS_AT_ONCE = 250;
const BATCH = '1%';
const PATIENCE = { timeout: 300_000 };

const ids = swarmIds(MINIONS);
const samples = new Map<string, number[]>();
const record = (what: string, value: number) => samples.set(what, [...(samples.get(what) ?? []), value]);

const scrollBy = (pixels: number): string => `(async () => {
  const list = document.querySelector('.window');
  for (let frame = 1; frame <= ${FRAMES}; frame++) {
    list.scrollTop = frame * ${pixels};
    await new Promise(requestAnimationFrame);
  }
})()`;

const WATCH_TASKS = `new PerformanceObserver((list) => {
  for (const { duration } of list.getEntries()) window.longestTask = Math.max(window.longestTask ?? 0, duration);
}).observe({ type: 'longtask' })`;

const site = new Site();
const browser = await launchBrowser();
try {
  await site.configure();
  const first = await site.startMaster();
  const joining = site.startSwarm(MINIONS);
  await untilConnected(joining, MINIONS);
  first.client.close();
  await joining.stop();
  await first.stop();
  await storeRecords(site, ids, fewDiffer);
  const plan = await storePlan(site, ids, fewDiffer);
  const { client } = await site.startMaster();
  const { url } = await addApi(site.fleet);

  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async (): Promise<number> => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
  };
  const time = async (what: string, act: () => Promise<unknown>, divisor = 1): Promise<void> => {
    await page.evaluate('window.longestTask = 0');
    const [busyBefore, startedAt] = [await busyMs(), performance.now()];
    await act();
    record(`${what}: elapsed ms`, (performance.now() - startedAt) / divisor);
    record(`${what}: main thread CPU ms`, ((await busyMs()) - busyBefore) / divisor);
    record(`${what}: longest task over 50 ms`, await page.evaluate('window.longestTask'));
  };
  const go = (place: string) => page.evaluate(`location.hash = '${place}'`);
  const leave = () => go('#/run').then(() => page.getByText('Type a target').waitFor());
  const tileCountsAll = (label: string) =>
    page.locator('.tiles button', { hasText: `${label} ${MINIONS.toLocaleString('en')}` }).waitFor(PATIENCE);
  const scroll = async (name: string): Promise<void> => {
    await time(`${name}, a frame that scrolls 2 rows`, () => page.evaluate(scrollBy(80)), FRAMES);
    await time(`${name}, a frame that scrolls 49 rows`, () => page.evaluate(scrollBy(1960)), FRAMES);
    record(`${name}: rows in the document`, await page.locator('tr[aria-rowindex]').count());
  };
  await page.goto(`${url}/ui/#/run`);
  await logIn(page, 'admin');
  await page.evaluate(`void ${WATCH_TASKS}`);

  // The swarm is away, so that the arrivals can be fired all at once.
  for (let round = 0; round < ROUNDS; round++) {
    await leave();
    await time('fleet, opening', () => go('#/fleet').then(() => tileCountsAll('Minions')));
    await scroll('fleet');
    await time('fleet, every minion arrives', async () => {
      const arrive = (id: string) =>
        client.fireEvent(`muster/presence/${id}/new`, { id, change: 'new', reason: 'connected' });
      for (let at = 0; at < MINIONS; at += EVENTS_AT_ONCE)
        await Promise.all(ids.slice(at, at + EVENTS_AT_ONCE).map(arrive));
      await tileCountsAll('Present');
    });
  }

  await leave();
  await untilConnected(site.startSwarm(MINIONS), MINIONS);
  // A target on pillar waits until the master has compiled those of the new arrivals.
  await client.resolve({ tgt: 'owner:*', tgt_type: 'pillar' });
  const startRollout = async (): Promise<string> => (await client.startRollout({ ...PING_ALL, size: BATCH })).jid;
  for (let round = 0; round < ROUNDS; round++) {
    await time('compliance, opening', () => go('#/compliance').then(() => tileCountsAll('Drifted')));
    await scroll('compliance');
    await time('compliance, by state', async () => {
      await page.getByRole('button', { name: 'By state' }).click();
      await page.locator('.diff').first().waitFor();
    });
    await time('a plan of 200 states, until all of it is read', async () => {
      await go(`#/jobs/${plan}`);
      await page.getByRole('button', { name: 'Apply to 5,000 minions' }).waitFor(PATIENCE);
    });
    await leave();
    const alone = await seconds(async () => client.rolloutStatus(await startRollout(), { untilEnd: true }));
    record('rollout, unwatched: elapsed ms', alone * 1000);
    await time('rollout, watched to its end', async () => {
      await go(`#/jobs/${await startRollout()}`);
      await tileCountsAll('Done');
    });
    await scroll('rollout');
  }
  client.close();
  for (const [what, values] of samples) {
    values.sort((a, b) => a - b);
    console.log(`${what.padEnd(70)} median ${values[ROUNDS >> 1]?.toFixed(1)}, worst ${values.at(-1)?.toFixed(1)}`);
  }
} finally {
  await browser.close();
  await site.fleet.close();
}
