import type { Client } from '@muster/client';
import { loadClientConfig, refuseBarredRunner } from '@muster/config';
import { isDict, MusterError, str } from '@muster/values';
import { EXIT, UsageError } from '../exit.ts';
import { readCall } from '../jobs/calls.ts';
import { connectAs } from '../login.ts';
import {
  ARGUMENT_OPTIONS,
  AUTH_OPTIONS,
  CLIENT_LOG_OPTIONS,
  CONFIG_OPTIONS,
  IDEMPOTENCY_OPTIONS,
  OUTPUT_OPTIONS,
} from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, option, read, refused, tolerated } from '../options/table.ts';
import { printDocs } from '../output/docs.ts';
import { openPrinter, type Printer } from '../output/printer.ts';
import { warn } from '../terminal.ts';
import { exportAudit, isAuditExport } from './audit-export.ts';
import { followJob, JOBS_FOLLOW } from './jobs-follow.ts';
import { groupedLookup } from './jobs-lookup.ts';
import { type Bus, followEvents, STATE_EVENT, STATE_EVENT_PAGE } from './state-event.ts';

const SALT_RUN = {
  name: 'salt-run',
  usage: '[options] FUNCTION [arguments]',
  summary: 'Run a function on the master: presence, jobs, events and caches.',
  options: {
    doc: flag('-d, --doc, --documentation', 'show the manual of all runners, of a module or of a function'),
    async: flag('--async', 'name the job and do not wait'),
    quiet: flag('--quiet', 'do not print the return'),
    timeout: option('-t, --timeout SECONDS', read.seconds),
    skipGrains: tolerated('--skip-grains'),
    jid: refused('--jid JID', 'the master chooses job ids'),
    ...IDEMPOTENCY_OPTIONS,
    ...ARGUMENT_OPTIONS,
    ...OUTPUT_OPTIONS,
    ...CONFIG_OPTIONS,
    ...CLIENT_LOG_OPTIONS,
    ...AUTH_OPTIONS,
  },
  examples: [
    'salt-run manage.present',
    'salt-run jobs.lookup_jid 20260102030405060708 --out json',
    "salt-run state.event 'salt/presence/*' count=1",
    'salt-run -d jobs',
  ],
};

function masterBus(client: Client): Bus {
  return (node, wanted) => {
    if (node === 'minion') throw new UsageError("a minion's bus is read with salt-call state.event");
    return client.events(wanted);
  };
}

async function showManual(client: Client, name: string | undefined, printer: Printer): Promise<number> {
  const { result } = await client.runner(readCall('doc.runner', name === undefined ? [] : [name]));
  const pages = result?.return ?? null;
  if (!isDict(pages)) throw new MusterError('NO_MANUAL', str(pages));
  if (STATE_EVENT.startsWith(name ?? '')) pages.set(STATE_EVENT, STATE_EVENT_PAGE);
  if (pages.size === 0) throw new MusterError('NO_MANUAL', `there is no runner named ${name}`);
  printDocs(pages, printer);
  return EXIT.ok;
}

/** People get a drift report grouped by state, which the master can do for a fleet of any size. Programs get it by minion. */
function driftLayout(
  fun: string,
  words: readonly string[],
  isAsync: boolean | undefined,
  { format }: Printer,
): string[] {
  const isForPeople = /^drift\.(report|check)$/.test(fun) && (format ?? 'drift') === 'drift' && !isAsync;
  return isForPeople && !words.some((word) => word.startsWith('by=')) ? ['by=state'] : [];
}

export async function saltRun(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(SALT_RUN, argv);
  const [fun, ...rest] = words;
  const config = loadClientConfig(options.configDir);
  const printer = openPrinter(options, config.opts);
  const client = await connectAs(config, options);
  if (options.doc || fun === undefined) return showManual(client, fun, printer);

  const call = readCall(fun, [...rest, ...driftLayout(fun, rest, options.async, printer)], options.noParse);
  // These two run here, and not on the master.
  if (fun === STATE_EVENT || fun === JOBS_FOLLOW) refuseBarredRunner(config, 'runner', fun);
  if (fun === STATE_EVENT) return followEvents(masterBus(client), call);
  if (isAuditExport(call, printer)) return exportAudit(client, call, printer);
  if (fun === JOBS_FOLLOW) return followJob(client, call, printer);
  const printLookup = options.async || options.quiet ? undefined : await groupedLookup(client, call, printer);
  const { jid, result } = await client.runner(call, { async: options.async, idempotencyKey: options.idempotencyKey });
  if (!result) {
    warn(`The runner goes on under the tag salt/run/${jid}`);
    return EXIT.ok;
  }
  const failed = !result.success || result.retcode !== 0;
  // An orchestration wraps its results, and the layout for people shows only those.
  const isWrapped = result.out === 'highstate' && (printer.format ?? 'highstate') === 'highstate';
  const shown = (isWrapped && isDict(result.return) && result.return.get('data')) || result.return;
  if (printLookup) printLookup(result);
  else if (!options.quiet) printer.print(shown, { out: result.out, failed });
  return failed ? EXIT.failed : EXIT.ok;
}
