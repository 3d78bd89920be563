import { execFileSync } from 'node:child_process';
import { describe, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { relayTo } from './support/relay.ts';

const startsOf = (fleet) => ['salt/minion/a/start', 'minion_start'].map((tag) => fleet.tagged(tag).length);

describe.concurrent("a minion's start is announced once", () => {
  test("when the master's answer is lost, and the master restarts", async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({}, onTestFinished);
    const relay = await relayTo(fleet, onTestFinished);
    // A minion subscribes after its sign-in has been answered, and before it reports its start.
    relay.publish.onConnection = () => {
      relay.request.losesReplies = true;
    };
    await fleet.startMinion('a', relay.settings);
    await fleet.master.stop('SIGKILL');
    relay.publish.onConnection = () => {};
    relay.request.losesReplies = false;
    await fleet.startMaster();
    await expect.poll(() => fleet.job('a', 'test.ping')).toMatchObject({ a: { return: true } });
    await fleet.catchUp();
    expect(startsOf(fleet)).toEqual([1, 1]);
  });

  test('when the store refuses it at first', async ({ expect, onTestFinished }) => {
    // Long enough that no missed beat ends the session, in which the start has to be repeated.
    const fleet = await startFleet({ master: { heartbeat_interval: 4 }, minions: ['a'] }, onTestFinished);
    const limitFiles = (size) => execFileSync('prlimit', [`--pid=${fleet.master.pid}`, `--fsize=${size}:`]);
    await fleet.minions.a.stop();
    await fleet.catchUp();
    limitFiles(0);
    const minion = fleet.launchMinion('a', { log_level: 'debug' });
    await expect.poll(() => minion.stderr).toMatch(/start was not announced.*cannot write its store/);
    limitFiles('unlimited');
    await expect.poll(() => startsOf(fleet)).toEqual([2, 2]);
    expect(minion.stderr.match(/Connected to the master/g)).toHaveLength(1);
  });
});
