// Measures how soon presence follows what happens to a minion, with default settings.
import { Fleet, waitFor } from '../test/support/fleet.ts';
import { relayTo } from '../test/support/relay.ts';

const ROUNDS = 5;
const fleet = new Fleet();
const cleanups: (() => void)[] = [];
const samples = new Map<string, number[]>();

async function time(what: string, change: 'new' | 'lost', act: () => unknown): Promise<void> {
  const count = (): number => fleet.tagged(`muster/presence/a/${change}`).length;
  const before = count();
  // Spreads the rounds over the heartbeat's period.
  await new Promise((resolve) => setTimeout(resolve, Math.random() * 2000));
  const startedAt = Date.now();
  await act();
  await waitFor(
    () => count() > before,
    () => `${what}: no event`,
  );
  samples.set(what, [...(samples.get(what) ?? []), Date.now() - startedAt]);
}

try {
  await fleet.configure();
  await fleet.startMaster();
  const relay = await relayTo(fleet, (cleanup: () => void) => cleanups.push(cleanup));
  const cut = (isCut: boolean): void => {
    relay.request.isCut = isCut;
    relay.publish.isCut = isCut;
  };
  await fleet.startMinion('a', relay.settings);
  for (let round = 0; round < ROUNDS; round++) {
    for (const signal of ['SIGTERM', 'SIGKILL']) {
      await time(`${signal} until lost`, 'lost', () => fleet.minions.a.signal(signal));
      await time('process start until new', 'new', () => fleet.launchMinion('a'));
    }
    await time('SIGSTOP until lost', 'lost', () => fleet.minions.a.signal('SIGSTOP'));
    await time('SIGCONT until new', 'new', () => fleet.minions.a.signal('SIGCONT'));
    await time('link cut until lost', 'lost', () => cut(true));
    await time('link healed until new', 'new', () => cut(false));
  }
  for (const [what, times] of samples) {
    times.sort((a, b) => a - b);
    console.log(`${what.padEnd(26)} median ${times[times.length >> 1]} ms, worst ${times.at(-1)} ms`);
  }
} finally {
  for (const cleanup of cleanups) cleanup();
  await fleet.close();
}
