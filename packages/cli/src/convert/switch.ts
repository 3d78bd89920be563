// This is the last step of converting a machine from Salt's minion to Muster's. It waits until Salt's minion has no
// job, stops it, starts Muster's, and waits for the master to accept that one. If the master does not, it starts Salt's
// minion again, so that the machine stays reachable.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { MinionConfig } from '@muster/config';
import { signInAsCaller } from '@muster/minion';
import { pause } from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';

const POLL_MS = 500;
/** Salt removes a job's file just before it sends the return. */
const QUIET_POLLS = 6;
const JOBS_WAIT_MS = 15 * 60_000;

export interface ServiceCommands {
  readonly stopSalt: string;
  readonly startSalt: string;
  readonly start: string;
  readonly stop: string;
}

/** Among them is the state run that has started this. Probes, whose ids begin with 00, do not count. */
async function untilSaltIsIdle({ cachedir }: MinionConfig): Promise<void> {
  const folder = join(cachedir, 'proc');
  const giveUpAt = performance.now() + JOBS_WAIT_MS;
  for (let quiet = 0; quiet < QUIET_POLLS; await pause(POLL_MS)) {
    const jobs = existsSync(folder) ? readdirSync(folder).filter((jid) => !jid.startsWith('00')) : [];
    quiet = jobs.length > 0 ? 0 : quiet + 1;
    if (jobs.length > 0 && performance.now() > giveUpAt) {
      throw new MusterError('SALT_IS_BUSY', `Nothing was changed: Salt's minion still has jobs in ${folder}`);
    }
  }
}

/** The master takes a caller with the new key only once the daemon has signed in with it. Gives why not. */
async function refusalOf(config: MinionConfig): Promise<string | undefined> {
  try {
    await (await signInAsCaller(config)).leave();
    return undefined;
  } catch (error) {
    return codeOf(error) === 'KEY_PENDING'
      ? 'The master can be reached, but the daemon has not signed in.'
      : messageOf(error);
  }
}

export async function switchMinions(
  config: MinionConfig,
  timeoutMs: number,
  say: (line: string) => void,
  commands: ServiceCommands,
): Promise<void> {
  const run = (command: string): boolean => {
    say(`Running: ${command}`);
    return spawnSync('/bin/sh', ['-c', command], { stdio: 'inherit' }).status === 0;
  };
  await untilSaltIsIdle(config);
  let refusal: string | undefined = 'A command failed';
  if (run(commands.stopSalt) && run(commands.start)) {
    for (const giveUpAt = performance.now() + timeoutMs; refusal && performance.now() < giveUpAt; ) {
      await pause(POLL_MS);
      refusal = await refusalOf(config);
    }
  }
  if (refusal) {
    run(commands.stop);
    // If it got in at the last moment, Salt's key is void and there is no way back.
    if (await refusalOf(config)) {
      const outcome = run(commands.startSalt) ? "Salt's minion runs again" : "Salt's minion could not be started again";
      throw new MusterError('NOT_CONVERTED', `Muster's minion did not connect, and ${outcome}. ${refusal}`);
    }
    if (!run(commands.start))
      throw new MusterError('NOT_STARTED', 'The minion is converted, but could not be started again');
  }
  say(`${config.id} is now one of Muster's minions.`);
}
