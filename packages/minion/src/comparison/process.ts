import { once } from 'node:events';
import { createLogger, isMasterless, type MinionConfig, minionConfigFromOpts } from '@muster/config';
import { SaltMinion, withCustomModules } from '@muster/custom';
import { builtinTables } from '@muster/modules';
import { callOf, decode, encode } from '@muster/protocol';
import { dict, messageOf, type Plain, t } from '@muster/values';
import { openCaller } from '../caller.ts';
import { endWithParent } from '../end-with-parent.ts';
import { saltAsMaster } from './salt-as-master.ts';

const request = t.record({ opts: t.dict, python: t.string, mods: t.string.optional() });

async function dryRuns(config: MinionConfig, python: string, mods: string | undefined): Promise<Plain> {
  const log = createLogger({ level: 'quiet' });
  const args = mods === undefined ? [] : [mods];
  const salt = new SaltMinion(python, log);
  try {
    await salt.ask('open', { config_file: config.conf_file });
    // The state that converts the minion may be what has started this.
    const ofSalt = await salt.call('state.apply', args, { test: true, concurrent: true });
    const caller = await openCaller({
      config,
      log,
      tables: withCustomModules(builtinTables(), config),
      master: isMasterless(config) ? undefined : saltAsMaster(salt),
      reportReturn: false,
    });
    const { return: ofMuster } = await caller.run(callOf('state.apply', args, dict({ test: true })));
    return { ofSalt, ofMuster };
  } finally {
    salt.close();
  }
}

/** Makes Salt's dry run and Muster's for `muster convert compare`, whose own program has no modules. */
export async function runComparisonProcess(): Promise<void> {
  const [message] = await once(process, 'message');
  endWithParent();
  const { opts, python, mods } = request.read(decode(message));
  const answer = await dryRuns(minionConfigFromOpts(opts), python, mods).catch((error) => ({
    problem: messageOf(error),
  }));
  await new Promise((sent) => process.send?.(encode(answer), sent));
}
