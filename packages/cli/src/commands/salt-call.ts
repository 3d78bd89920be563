import { resolve } from 'node:path';
import { connect } from '@muster/client';
import { becomeUser, createLogger, loadMinionConfig, type MinionConfig } from '@muster/config';
import { withCustomModules } from '@muster/custom';
import { killProcessTree } from '@muster/host';
import { minionEvents, minionOwnedPaths, openCaller } from '@muster/minion';
import { builtinTables } from '@muster/modules';
import { callOf, type FunctionCall } from '@muster/protocol';
import { type Dict, dict, isDict, str } from '@muster/values';
import { checkRefusals } from '../daemon/refusals.ts';
import { withVaultValues } from '../daemon/vault-references.ts';
import { EXIT, passedThrough, UsageError } from '../exit.ts';
import { readCall } from '../jobs/calls.ts';
import { showFinishedState, showsLiveStates } from '../jobs/live-states.ts';
import {
  ARGUMENT_OPTIONS,
  CONFIG_OPTIONS,
  LOG_OPTIONS,
  OUTPUT_OPTIONS,
  PLUGIN_OPTIONS,
  returnersOf,
} from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, type Given, option, read, refused, tolerated } from '../options/table.ts';
import { printDocs } from '../output/docs.ts';
import { openPrinter, type Printer } from '../output/printer.ts';
import { warn } from '../terminal.ts';
import { type Bus, followEvents, STATE_EVENT } from './state-event.ts';

const NO_PYTHON = 'Python modules cannot be loaded';

const SALT_CALL = {
  name: 'salt-call',
  usage: '[options] FUNCTION [arguments]',
  summary: 'Run a function on this machine, with or without a master.',
  options: {
    local: flag('--local', 'do not contact a master'),
    master: option('--master HOST', read.text, 'use this master'),
    id: option('--id ID', read.text, 'use this minion id'),
    fileRoots: option('--file-root DIR', read.repeated, 'state tree of the base environment'),
    pillarRoots: option('--pillar-root DIR', read.repeated, 'pillar tree of the base environment'),
    cachedir: option('--cachedir DIR', read.text, 'use this cache folder'),
    grains: flag('-g, --grains', 'print the grains'),
    doc: flag('-d, --doc, --documentation', 'show the manual of all functions, of a module or of a function'),
    retcodePassthrough: flag('--retcode-passthrough', "exit with the function's own code"),
    metadata: flag('--metadata', 'print the job id, the call and its code beside the return'),
    noReturnEvent: flag('--no-return-event', 'do not send the return to the master'),
    skipGrains: flag('--skip-grains', 'do not collect grains'),
    timeout: option('-t, --timeout SECONDS', read.seconds, 'time to wait for the master'),
    user: option('--priv USER', read.text, 'run as this user'),
    refreshGrainsCache: tolerated('--refresh-grains-cache'),
    setMetadata: option('--set-metadata YAML', read.dict, 'notes that stay with the job, such as {ticket: OPS-1}'),
    moduleDirs: refused('-m, --module-dirs DIR', NO_PYTHON),
    statesDir: refused('--states-dir DIR', NO_PYTHON),
    ...ARGUMENT_OPTIONS,
    ...OUTPUT_OPTIONS,
    ...CONFIG_OPTIONS,
    ...LOG_OPTIONS,
    ...PLUGIN_OPTIONS,
  },
  examples: [
    'salt-call test.ping',
    'salt-call --local grains.get os --out json',
    "salt-call --local --retcode-passthrough cmd.run 'make check'",
    'salt-call -d cmd.run',
  ],
};

type Options = Given<typeof SALT_CALL.options>;
type Caller = Awaited<ReturnType<typeof openCaller>>;

function overridesOf(options: Options): Dict {
  const tree = (folders?: string[]) => folders && { base: folders.map((folder) => resolve(folder)) };
  return dict({
    file_client: options.local || options.doc || options.grains ? 'local' : undefined,
    master: options.master,
    id: options.id,
    file_roots: tree(options.fileRoots),
    pillar_roots: tree(options.pillarRoots),
    cachedir: options.cachedir && resolve(options.cachedir),
    auth_timeout: options.timeout || undefined,
    log_level: options.logLevel,
    log_level_logfile: options.logFileLevel,
  });
}

async function show(
  caller: Caller,
  call: FunctionCall,
  result: Awaited<ReturnType<Caller['run']>>,
  id: string,
  options: Options,
  printer: Printer,
): Promise<number> {
  const { jid, return: returned, retcode, out, problem } = result;
  if (problem === 'unknown_function' && !call.fun.includes('.')) {
    // As in Salt, the name of a module gets the pages of its functions.
    const pages = (await caller.run(callOf('sys.doc', [call.fun]))).return;
    if (isDict(pages) && pages.size > 0) {
      printer.print(dict({ local: pages.set(call.fun, returned) }), { out: 'nested', failed: true });
      return EXIT.failed;
    }
  }
  if (problem) {
    warn(str(returned));
    return problem === 'unknown_function' ? EXIT.unknownFunction : EXIT.failed;
  }
  const failed = retcode !== 0;
  if (options.doc && isDict(returned)) printDocs(returned, printer);
  else if (!options.metadata) printer.print(dict({ local: returned }), { out, failed });
  else {
    const job = {
      jid,
      return: returned,
      retcode,
      out,
      id,
      fun: call.fun,
      fun_args: call.words,
      metadata: options.setMetadata,
    };
    printer.print(dict({ local: job }), { failed });
  }
  if (options.retcodePassthrough) return passedThrough(retcode);
  return failed ? EXIT.failed : EXIT.ok;
}

function busOf(config: MinionConfig): Bus {
  return async (node, wanted) => {
    if (node === 'master') return (await connect({ configDir: config.config_dir })).events(wanted);
    if (wanted.since !== undefined) throw new UsageError("since needs node=master: a minion's events are not stored");
    return minionEvents(config, wanted.tag);
  };
}

/** Commands run in sessions of their own, out of the terminal's reach, so the signal is passed on to them. */
function endChildrenWithUs(): void {
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => killProcessTree(process.pid, signal));
}

export async function saltCall(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(SALT_CALL, argv);
  const [fun, ...rest] = options.doc ? ['sys.doc', ...words] : words;
  if (fun === undefined && !options.grains) throw new UsageError('give a function, --grains or --doc');

  const config = await withVaultValues((fetched) => loadMinionConfig(options.configDir, overridesOf(options), fetched));
  checkRefusals(config);
  const printer = openPrinter(options, config.opts);
  const log = createLogger({ level: config.log_level, file: options.logFile, fileLevel: config.log_level_logfile });
  // The daemon has warned already, and a cron job should not do so at every run.
  for (const warning of config.warnings) log.info(warning);
  becomeUser(options.user ?? config.user, options.user ? [] : minionOwnedPaths(config));
  if (fun === STATE_EVENT) return followEvents(busOf(config), readCall(fun, rest, options.noParse));
  endChildrenWithUs();

  const { skipGrains, noReturnEvent } = options;
  const caller = await openCaller({
    config,
    log,
    tables: withCustomModules(builtinTables(), config),
    skipGrains,
    metadata: options.setMetadata,
    reportReturn: !noReturnEvent,
    onProgress: showsLiveStates(fun ?? '', printer)
      ? (state, total) => showFinishedState(printer, '', state, total)
      : undefined,
  });
  try {
    if (fun !== undefined && !options.grains) {
      const call = readCall(fun, rest, options.noParse);
      const result = await caller.run(call);
      const exitCode = await show(caller, call, result, config.id, options, printer);
      const returners = returnersOf(options, options.doc ? [] : config.return);
      const failed = returners.ret ? await caller.sendToReturners(call, result, returners) : [];
      // One of the setting `return` must not fail every script, since it may be this call that is to sync it.
      return exitCode || (failed.some((name) => options.returners?.includes(name)) ? EXIT.failed : EXIT.ok);
    }
    printer.print(dict({ local: caller.grains }));
    return EXIT.ok;
  } finally {
    await caller.close();
  }
}
