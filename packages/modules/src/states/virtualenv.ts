import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Applied, blocked, change, unchanged } from '@muster/states';
import { type Dict, dict, messageOf, t } from '@muster/values';
import { hasTool, runTool } from '../host/tool.ts';
import { forgetObservations } from '../observations.ts';
import { flag, oneOrMore } from '../parameters.ts';
import { installDefaults, type PipInstall, installParameters as pip } from '../tools/pip/parameters.ts';
import { doPipWork, type PipWork, pipWork, readRequirement } from '../tools/pip/plan.ts';
import { freeze } from '../tools/pip/program.ts';
import { creationCommand, creationParameters } from '../tools/pip/virtualenv.ts';
import { defineState, type State, type StateContext } from './define.ts';
import { unlessWithoutPip } from './pip.ts';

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
      ...creationParameters,
      requirements: pip.requirements,
      user: pip.user,
      cwd: pip.cwd,
      env_vars: pip.env_vars,
      use_vt: pip.use_vt,
      proxy: pip.proxy,
      index_url: pip.index_url,
      extra_index_url: pip.extra_index_url,
      pre_releases: pip.pre_releases,
      no_deps: pip.no_deps,
      no_binary: pip.no_binary,
      pip_pkgs: oneOrMore.default([]),
      pip_upgrade: flag.default(false),
      pip_ignore_installed: flag.default(false),
      pip_exists_action: pip.exists_action,
      pip_no_cache_dir: flag.default(false),
      pip_cache_dir: t.text.optional(),
    },
    plan: (args, context) =>
      unlessWithoutPip(args.user, async () => {
        const { name } = args;
        const options: PipInstall = {
          ...installDefaults(),
          ...args,
          bin_env: name,
          saltenv: context.saltenv,
          upgrade: args.pip_upgrade,
          ignore_installed: args.pip_ignore_installed,
          exists_action: args.pip_exists_action,
          no_cache_dir: args.pip_no_cache_dir,
          cache_dir: args.pip_cache_dir,
        };
        const wanted = args.pip_pkgs.map(readRequirement);
        const python = join(name, 'bin/python');
        const exists = existsSync(python);
        const changes = dict();
        if (exists && !args.clear) {
          const work = await pipWork(context, options, wanted);
          if (!work.isNeeded) return unchanged(`${name} is as it should be`);
          return change({ comment: `Would install packages into ${name}` }, async () => {
            await installInto(context, options, work, changes);
            return { comment: `Installed packages into ${name}`, changes };
          });
        }
        const command = creationCommand(context, name, args);
        if (!hasTool(command[0] ?? '')) return blocked(`${command[0]} is not installed`);
        const version = async (): Promise<string> =>
          (await runTool(context, [python, '-V'], { user: args.user })).trim();
        return change({ comment: `Would ${exists ? 'clear' : 'create'} ${name}` }, async (): Promise<Applied> => {
          if (exists) changes.set('cleared_packages', await freeze(context, options)).set('old', await version());
          await runTool(context, command, { user: args.user, proxy: args.proxy, env: args.env_vars });
          changes.set('new', await version());
          forgetObservations(context);
          try {
            if (wanted.length + args.requirements.length > 0)
              await installInto(context, options, { packages: wanted, isNeeded: true }, changes);
            return { comment: `Created ${name}`, changes };
          } catch (error) {
            return { result: false, comment: `Created ${name}, but ${messageOf(error)}`, changes };
          }
        });
      }),
  });
  return [managed, { ...managed, name: 'virtualenv.manage' }];
}
