import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, connect } from '@muster/client';
import { codeOf, MusterError } from '@muster/values';
import { checkOurs, isDemoId, type Layout, layoutOf, writeConfiguration } from '../demo/layout.ts';
import { type Member, startMember, stopMembers } from '../demo/processes.ts';
import { nextSteps, showFleet } from '../demo/tour.ts';
import { EXIT, UsageError } from '../exit.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, option, read } from '../options/table.ts';
import { catchInterruption, whenAborted } from '../program.ts';
import { say } from '../terminal.ts';

const DEFAULT_MINIONS = 3;
/** Each is a process of its own, and a slip of the finger should not exhaust the machine. */
const MAX_MINIONS = 200;
const SIGN_IN_MS = 60_000;
const POLL_MS = 25;
const STOP_GRACE_MS = 30_000;

const MUSTER_UP = {
  name: 'muster up',
  usage: '[options]',
  summary: 'Start a master, minions and the dashboard on loopback, without root, and stay up until Ctrl-C.',
  options: {
    once: flag('--once', 'ping the minions, show presence, and stop'),
    dir: option('--dir DIR', read.text, 'folder for configuration, keys and logs (default: .muster)'),
    minions: option('--minions COUNT', read.count, `how many minions to start (default: ${DEFAULT_MINIONS})`),
  },
  examples: ['muster up', 'muster up --once --dir /tmp/fleet --minions 10'],
};

async function checkNotUp(folder: string, { configDir }: Layout): Promise<void> {
  const masterFile = join(configDir, 'master');
  if (!existsSync(masterFile)) return;
  checkOurs(masterFile);
  try {
    (await connect({ configDir })).close();
  } catch (error) {
    if (codeOf(error) === 'MASTER_UNAVAILABLE') return;
    throw error;
  }
  throw new MusterError('ALREADY_UP', `a fleet is already up in ${folder}: stop it, or choose another --dir`);
}

/** An earlier run may have had more minions, which would now look dead. */
async function forgetOthers(client: Client, ids: readonly string[]): Promise<void> {
  const stale = (await client.listKeys()).filter(({ id }) => isDemoId(id) && !ids.includes(id));
  if (stale.length > 0) await client.changeKeys('delete', stale);
}

async function awaitPresence(client: Client, minions: readonly Member[], signal: AbortSignal): Promise<void> {
  const deadline = performance.now() + SIGN_IN_MS;
  while (!signal.aborted) {
    const present = new Set((await client.resolve({ tgt: '*' })).present);
    const absent = minions.filter(({ name }) => !present.has(name));
    if (absent.length === 0) return;
    const failed = absent.find(({ process }) => !process.connected || performance.now() > deadline);
    if (failed) throw new MusterError('NOT_PRESENT', `${failed.name} did not sign in. See ${failed.logFile}`);
    await delay(POLL_MS);
  }
}

async function stayUp(master: Member, others: readonly Member[], signal: AbortSignal): Promise<void> {
  for (const { name, exited } of others) void exited.then(() => signal.aborted || say(`${name} has stopped.`));
  await Promise.race([whenAborted(signal), master.exited]);
  if (!signal.aborted) throw new MusterError('DAEMON_ENDED', `the master has stopped. See ${master.logFile}`);
}

export async function musterUp(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(MUSTER_UP, argv);
  const { minions: count = DEFAULT_MINIONS, once = false } = options;
  if (words.length > 0) throw new UsageError(`unexpected argument '${words[0]}'`);
  if (count > MAX_MINIONS) throw new UsageError(`--minions must be at most ${MAX_MINIONS}`);
  const folder = resolve(options.dir ?? '.muster');
  const layout = layoutOf(folder, count);
  const ids = layout.minions.map(({ id }) => id);
  await checkNotUp(folder, layout);
  const dashboard = await writeConfiguration(folder, layout);

  const { signal, exitCode } = catchInterruption(STOP_GRACE_MS);
  say(`Starting a master and ${count} minion${count === 1 ? '' : 's'} in ${folder}`);
  const master = startMember('master', 'salt-master', layout.configDir, folder);
  const api = startMember('api', 'salt-api', layout.configDir, folder);
  let minions: Member[] = [];
  try {
    await Promise.all([master.started, api.started]);
    const client = await connect({ configDir: layout.configDir });
    await forgetOthers(client, ids);
    minions = layout.minions.map(({ id, configDir }) => startMember(id, 'salt-minion', configDir, folder));
    await Promise.all(minions.map(({ started }) => started));
    await awaitPresence(client, minions, signal);
    if (signal.aborted) return exitCode() ?? EXIT.interrupted;
    if (!(await showFleet(client, ids, signal)))
      throw new MusterError('NOT_PRESENT', `not every minion answered. See the logs in ${folder}`);
    say(nextSteps(layout.configDir, minions, !once));
    say(
      `Dashboard${once ? ', while it is up' : ''}: ${dashboard.url}  user: ${dashboard.user}  password: ${dashboard.password}`,
    );
    if (!once) await stayUp(master, [api, ...minions], signal);
    return EXIT.ok;
  } finally {
    // Minions go first, so that the master hears their goodbyes.
    await stopMembers([api, ...minions]);
    await stopMembers([master]);
  }
}
