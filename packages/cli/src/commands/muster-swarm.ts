import { resolve } from 'node:path';
import { descriptorLimit } from '@muster/protocol';
import { MusterError } from '@muster/values';
import { EXIT, UsageError } from '../exit.ts';
import { parseCommandLine } from '../options/parse.ts';
import { invalid, option, read } from '../options/table.ts';
import { catchInterruption, whenAborted } from '../program.ts';
import { readOrCreateMembers } from '../swarm/keys.ts';
import { processCount } from '../swarm/plan.ts';
import { type ShareProcess, startShare } from '../swarm/processes.ts';
import { say, warn } from '../terminal.ts';

const DEFAULT_MINIONS = 100;
const MAX_MINIONS = 100_000;
const PROGRESS_MS = 1000;
const STOP_GRACE_MS = 15_000;

const readPrefix = (word: string): string =>
  /^\w[\w.-]{0,99}$/.test(word) ? word : invalid('up to 100 letters, digits, dots and dashes');

const MUSTER_SWARM = {
  name: 'muster swarm',
  usage: '--master HOST[:PORT] [options]',
  summary: [
    'Run thousands of minions in a few processes, to size a master, and stay up until Ctrl-C.',
    'Each has its own key and connections. They run the functions that are quick and change nothing, such as',
    'test.ping, grains.items and pillar.get, and refuse all others.',
  ].join('\n'),
  options: {
    masters: option('--master HOST[:PORT]', read.commaList, 'the master; several, with commas, share the minions'),
    minions: option('--minions COUNT', read.count, `how many minions to run (default: ${DEFAULT_MINIONS})`),
    prefix: option('--prefix NAME', readPrefix, 'ids are NAME-1, NAME-2 and so on (default: swarm)'),
    dir: option('--dir DIR', read.text, 'folder for the keys, which a later run reuses (default: .muster-swarm)'),
    processes: option('--processes COUNT', read.count, 'how many processes to use (default: as few as fit)'),
    masterFinger: option('--master-finger FINGERPRINT', read.text, "check the master's key against this one"),
  },
  examples: [
    'muster swarm --master 127.0.0.1 --minions 5000',
    'muster swarm --master master1,master2:14506 --minions 9000 --prefix rack2',
    "salt-key -y -a 'swarm-*' && salt 'swarm-*' test.ping --summary    # on the master",
  ],
};

function showProgress(shares: readonly ShareProcess[], total: number): NodeJS.Timeout {
  let shown = 0;
  return setInterval(() => {
    const connected = shares.reduce((sum, share) => sum + share.connected, 0);
    if (connected !== shown) say(`${connected} of ${total} connected`);
    shown = connected;
  }, PROGRESS_MS);
}

export async function musterSwarm(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(MUSTER_SWARM, argv);
  const { masters, masterFinger, minions = DEFAULT_MINIONS, prefix = 'swarm' } = options;
  if (words.length > 0) throw new UsageError(`unexpected argument '${words[0]}'`);
  if (!masters || masters.includes('')) throw new UsageError('name the master with --master');
  if (minions > MAX_MINIONS) throw new UsageError(`--minions must be at most ${MAX_MINIONS}`);
  const count = processCount(minions, options.processes, descriptorLimit());
  const folder = resolve(options.dir ?? '.muster-swarm');
  const everyone = readOrCreateMembers(folder, prefix, minions);

  const { signal } = catchInterruption(STOP_GRACE_MS);
  say(`Starting ${prefix}-1 to ${prefix}-${minions} in ${count} process${count === 1 ? '' : 'es'}, keys in ${folder}`);
  const told = new Set<string>();
  const tellOnce = (trouble: string): void => {
    if (!told.has(trouble)) warn(trouble);
    told.add(trouble);
  };
  const shares = Array.from({ length: count }, (_, index) => {
    const members = everyone.filter(({ number }) => number % count === index);
    return startShare({ folder, masters, masterFinger, members }, tellOnce);
  });
  const progress = showProgress(shares, minions);
  const failure = await Promise.race([whenAborted(signal), ...shares.map(({ failed }) => failed)]);
  clearInterval(progress);
  await Promise.all(shares.map((share) => share.stop()));
  if (failure !== undefined) throw new MusterError('SWARM_FAILED', failure);
  return EXIT.ok;
}
