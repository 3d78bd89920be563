// `salt-master`, `salt-minion` and `salt-api` share this life cycle. It loads the configuration, opens the log and the
// pid file, gives up root, starts the daemon, and then waits for a signal to stop it. With `-d` the command starts a
// detached copy of itself, and exits once that copy has reported that it is up or why it is not.
import {
  becomeUser,
  createLogger,
  type Fetched,
  type Logger,
  type MasterConfig,
  type MinionConfig,
} from '@muster/config';
import { type Dict, dict, messageOf } from '@muster/values';
import { EXIT } from '../exit.ts';
import { CONFIG_OPTIONS, LOG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, type Given, option, read, tolerated } from '../options/table.ts';
import { catchInterruption, whenAborted } from '../program.ts';
import { endWithParent, reportStart, startChildDaemon, TIES } from './parent.ts';
import { openPidFile } from './pid-file.ts';
import { checkRefusals } from './refusals.ts';
import { notifyReady, takeNotifySocket } from './systemd.ts';
import { withVaultValues } from './vault-references.ts';

const STOP_GRACE_MS = 30_000;

const DAEMON_OPTIONS = {
  daemon: flag('-d, --daemon', 'go into the background once started'),
  pidFile: option('--pid-file FILE', read.text, 'write the process id to this file'),
  user: option('-u, --user NAME', read.text, 'run as this user'),
  ...CONFIG_OPTIONS,
  ...LOG_OPTIONS,
  disableKeepalive: tolerated('--disable-keepalive'),
  tie: option('--tie KIND', read.oneOf(TIES)),
};

type Options = Given<typeof DAEMON_OPTIONS>;

interface Running {
  stop(): Promise<void>;
  /** Settles if the daemon ends by itself. */
  readonly ended?: Promise<void>;
}

export interface Daemon<Config> {
  readonly name: string;
  readonly summary: string;
  load(folder: string | undefined, overrides: Dict, fetched?: Fetched): Config;
  ownedPaths(config: Config): string[];
  start(config: Config, log: Logger): Promise<Running>;
}

/** A pid file that nobody asked for is no reason to stay down, as on a full disk. */
function tolerating<T>(options: Options, log: Logger, write: () => T): T | undefined {
  try {
    return write();
  } catch (error) {
    if (options.pidFile) throw error;
    log.warn(messageOf(error));
    return undefined;
  }
}

async function serve<Config extends MasterConfig | MinionConfig>(
  daemon: Daemon<Config>,
  options: Options,
): Promise<void> {
  const stopAsked = whenAborted(catchInterruption(STOP_GRACE_MS).signal);
  const notifySocket = takeNotifySocket();
  if (options.tie === 'supervised') endWithParent();
  const overrides = dict({ user: options.user, log_level: options.logLevel, log_level_logfile: options.logFileLevel });
  const config = await withVaultValues((fetched) => daemon.load(options.configDir, overrides, fetched));
  checkRefusals(config);
  const log = createLogger({
    level: config.log_level,
    file: options.logFile ?? config.log_file,
    fileLevel: config.log_level_logfile,
  });
  process.on('SIGHUP', log.reopen);
  for (const warning of config.warnings) log.warn(warning);

  const pidFile = tolerating(options, log, () => openPidFile(options.pidFile ?? config.pidfile));
  let running: Running | undefined;
  try {
    becomeUser(config.user, daemon.ownedPaths(config));
    running = await daemon.start(config, log);
    tolerating(options, log, () => pidFile?.claim());
    if (options.tie) await reportStart();
    if (notifySocket) void notifyReady(notifySocket, log);
    await Promise.race([stopAsked, running.ended ?? stopAsked]);
  } catch (error) {
    // Standard error leads nowhere in the background.
    if (options.tie === 'detached') log.error(messageOf(error));
    throw error;
  } finally {
    await running?.stop();
    pidFile?.release();
  }
}

export async function runDaemon<Config extends MasterConfig | MinionConfig>(
  daemon: Daemon<Config>,
  argv: readonly string[],
): Promise<number> {
  const { name, summary } = daemon;
  const examples = [`${name} -l info`, `${name} -c /opt/fleet/etc -d --pid-file /run/${name}.pid`];
  const { options } = parseCommandLine({ name, summary, usage: '[options]', options: DAEMON_OPTIONS, examples }, argv);
  if (options.daemon && !options.tie) {
    await startChildDaemon(__filename, argv, 'detached', 'ignore').started;
    return EXIT.ok;
  }
  try {
    await serve(daemon, options);
    return EXIT.ok;
  } catch (error) {
    if (options.tie) await reportStart(error);
    throw error;
  }
}
