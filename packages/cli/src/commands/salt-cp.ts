import { tally, type Verdict, watchJob } from '@muster/client';
import { loadClientConfig } from '@muster/config';
import { type Dict, isDict } from '@muster/values';
import { copyInChunks, type Transfer } from '../copy/chunked.ts';
import { listItems, readSources } from '../copy/sources.ts';
import { EXIT, UsageError } from '../exit.ts';
import { staticDisplay } from '../jobs/display.ts';
import { reportNoMatch, selectMinions } from '../jobs/selection.ts';
import { complaint } from '../jobs/summary.ts';
import { connectAs } from '../login.ts';
import { AUTH_OPTIONS, CLIENT_LOG_OPTIONS, CONFIG_OPTIONS, hidesNotices, OUTPUT_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, option, read } from '../options/table.ts';
import { readTarget, TARGET_OPTIONS, type Target } from '../options/target.ts';
import { openPrinter } from '../output/printer.ts';
import { CLIENT_GRACE_MS, catchInterruption } from '../program.ts';
import { warn } from '../terminal.ts';

const SALT_CP = {
  name: 'salt-cp',
  usage: "[options] 'TARGET' SOURCE... DESTINATION",
  summary: 'Copy files from the master to the minions that match a target.',
  options: {
    ...TARGET_OPTIONS,
    // Here -C means chunked.
    compound: { ...TARGET_OPTIONS.compound, names: ['--compound'] },
    chunked: flag('-C, --chunked', 'copy in pieces: for large files and folders, and to keep modes'),
    noCompression: flag('-n, --no-compression', 'do not compress the pieces'),
    timeout: option('-t, --timeout SECONDS', read.seconds, 'time that a minion has to take each piece'),
    ...OUTPUT_OPTIONS,
    ...CONFIG_OPTIONS,
    ...CLIENT_LOG_OPTIONS,
    ...AUTH_OPTIONS,
  },
  examples: ["salt-cp 'web*' motd /etc/motd", 'salt-cp -G role:db --chunked release/ /opt/app/'],
};

/** `cp.recv` reports a path that it could not write in its return. */
function judged(verdict: Verdict): Verdict {
  const returned = verdict.result?.return;
  const wroteAll = isDict(returned) && [...returned.values()].every((written) => written === true);
  return verdict.outcome === 'returned' && !wroteAll ? { ...verdict, outcome: 'failed' } : verdict;
}

async function copyAtOnce(
  { client, timeout, signal }: Transfer,
  target: Target,
  files: Dict,
  destination: string,
): Promise<Verdict[]> {
  const job = await client.publish(
    { ...target, calls: [{ fun: 'cp.recv', arg: [files, destination] }], timeout },
    { signal },
  );
  const verdicts = new Map<string, Verdict>();
  await watchJob(client, job, (verdict) => verdicts.set(verdict.id, judged(verdict)), signal);
  return [...verdicts.values()];
}

export async function saltCp(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(SALT_CP, argv);
  const [expression, ...sources] = words;
  const destination = sources.pop();
  if (expression === undefined || !destination || sources.length === 0) {
    throw new UsageError('give a target, at least one source and a destination');
  }
  const target = readTarget(expression, options);
  const payload = options.chunked ? listItems(sources, destination) : readSources(sources);
  const config = loadClientConfig(options.configDir);
  const printer = openPrinter(options, config.opts);
  const client = await connectAs(config, options);
  const { signal, exitCode } = catchInterruption(CLIENT_GRACE_MS);
  const transfer = { client, compress: !options.noCompression, timeout: options.timeout || undefined, signal };
  try {
    const verdicts = isDict(payload)
      ? await copyAtOnce(transfer, target, payload, destination)
      : await copyInChunks({ ...transfer, within: [target] }, payload, await selectMinions(client, target));
    staticDisplay(printer).finish?.(verdicts);
    const problem = complaint(tally(verdicts));
    if (problem && !hidesNotices(options)) warn(problem);
    return exitCode() ?? (problem ? EXIT.failed : EXIT.ok);
  } catch (error) {
    return reportNoMatch(error, printer);
  }
}
