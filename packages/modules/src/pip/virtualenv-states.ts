import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { complaintOf, ExecutionError, forgetObservations, hasTool, runTool } from '@muster/host';
import {
  commandKeywords,
  defineCustomState as defineState,
  flag,
  type State,
  type StateContext,
  unsupported,
} from '@muster/runtime';
import { type Applied, blocked, change, unchanged } from '@muster/states';
import { type Dict, dict, messageOf, t } from '@muster/values';
import { goneOption, type PipInstall, installParameters as pip, requirementList } from './parameters.ts';
import { doPipWork, type PipWork, pipWork, readRequirement } from './plan.ts';
import { freeze } from './program.ts';
import { unlessWithoutPip } from './states.ts';
import { createEnvironment, creationCommand, creationParameters } from './virtualenv.ts';

async function installInto(context: StateContext, options: PipInstall, work: PipWork, changes: Dict): Promise<void> {
  const before = await freeze(context, options);
  await doPipWork(context, options, work);
  const after = await freeze(context, options);
  const [added, removed] = [
    after.filter((line) => !before.includes(line)),
    before.filter((line) => !after.includes(line)),
  ];
  if (added.length + removed.length > 0)
    changes.set('packages', dict({ new: added.length > 0 ? added : '', old: removed.length > 0 ? removed : '' }));
}

export function virtualenvStates(): State[] {
  const managed = defineState({
    name: 'virtualenv.managed',
    summary: 'Make sure that a Python virtual environment exists, with packages in it.',
    params: {
      name: t.text,
      ...commandKeywords,
      ...creationParameters,
      ...pip,
      upgrade: unsupported(false, 'Give pip_upgrade.'),
      bin_env: unsupported(null, 'The environment is name.'),
      pip_pkgs: requirementList,
      pip_download: goneOption,
      pip_download_cache: pip.download_cache,
      pip_upgrade: flag.default(false),
      pip_ignore_installed: flag.default(false),
      pip_exists_action: pip.exists_action,
      pip_no_cache_dir: flag.default(false),
      pip_cache_dir: pip.cache_dir,
    },
    plan: (args, context) =>
      unlessWithoutPip(args.user, async () => {
        const { name } = args;
        const options: PipInstall = {
          ...args,
          bin_env: name,
          saltenv: context.saltenv,
          upgrade: args.pip_upgrade,
          ignore_installed: args.pip_ignore_installed || args.ignore_installed,
          exists_action: args.pip_exists_action ?? args.exists_action,
          no_cache_dir: args.pip_no_cache_dir || args.no_cache_dir,
          cache_dir: args.pip_download_cache ?? args.pip_cache_dir ?? args.cache_dir,
        };
        const wanted = args.pip_pkgs.map(readRequirement);
        const python = join(name, 'bin/python');
        const exists = existsSync(python);
        const changes = dict();
        const hasPackages = wanted.length + args.requirements.length + args.editable.length > 0;
        if (exists && !args.clear) {
          const work = await pipWork(context, options, wanted);
          if (!hasPackages || !work.isNeeded) return unchanged(`${name} is as it should be`);
          return change({ comment: `Would install packages into ${name}` }, async () => {
            await installInto(context, options, work, changes);
            return { comment: `Installed packages into ${name}`, changes };
          });
        }
        const creation = { ...args, upgrade: false };
        const command = creationCommand(context, name, creation);
        if (!hasTool(command[0] ?? '')) return blocked(`${command[0]} is not installed`);
        const version = async (): Promise<string> =>
          (await runTool(context, [python, '-V'], { user: args.user })).trim();
        return change({ comment: `Would ${exists ? 'clear' : 'create'} ${name}` }, async (): Promise<Applied> => {
          if (exists) changes.set('cleared_packages', await freeze(context, options)).set('old', await version());
          const made = await createEnvironment(context, name, creation, {
            user: args.user,
            proxy: args.proxy,
            env: args.env_vars,
          });
          if (made.retcode !== 0) throw new ExecutionError(`${command[0]} failed: ${complaintOf(made)}`);
          changes.set('new', await version());
          forgetObservations(context);
          try {
            if (hasPackages) await installInto(context, options, { packages: wanted, isNeeded: true }, changes);
            return { comment: `Created ${name}`, changes };
          } catch (error) {
            return { result: false, comment: `Created ${name}, but ${messageOf(error)}`, changes };
          }
        });
      }),
  });
  return [managed, { ...managed, name: 'virtualenv.manage' }];
}
