import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { complaintOf, ExecutionError, runQuery, withoutCredentials } from '@muster/host';
import {
  commandKeywords,
  defineState,
  explained,
  flag,
  planChange,
  routine,
  type State,
  type Step,
  unsupported,
} from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { goneOption, type PipInstall, installParameters as pip, requirementList } from './parameters.ts';
import { doPipWork, type PipWork, pipWork, readRequirement } from './plan.ts';
import { freeze } from './program.ts';
import { UNKNOWN, unlessWithoutPip } from './states.ts';
import { createEnvironment, creationCommand, creationParameters } from './virtualenv.ts';

function installing(options: PipInstall, work: PipWork): Step {
  const asked = [...work.packages.map(({ text }) => text), ...options.requirements, ...options.editable];
  return {
    changes: { packages: { new: asked.map(withoutCredentials), old: '' } },
    async apply(acting) {
      const before = await freeze(acting, options);
      await doPipWork(acting, options, work);
      const after = await freeze(acting, options);
      const added = after.filter((line) => !before.includes(line));
      const removed = before.filter((line) => !after.includes(line));
      const packages = { new: added.length > 0 ? added : '', old: removed.length > 0 ? removed : '' };
      return { changes: added.length + removed.length > 0 ? { packages } : {} };
    },
  };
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
        const hasPackages = wanted.length + args.requirements.length + args.editable.length > 0;
        if (exists && !args.clear) {
          const work = await pipWork(context, options, wanted);
          if (!hasPackages || !work.isNeeded) return unchanged(`${name} is as it should be`);
          return routine(
            planChange(
              { would: `Would install packages into ${name}`, done: `Installed packages into ${name}` },
              installing(options, work),
            ),
            work.isRoutine === true,
          );
        }
        const creation = { ...args, upgrade: false };
        const command = creationCommand(context, name, creation);
        if (!context.host.hasTool(command[0] ?? '')) return blocked(`${command[0]} is not installed`);
        const creating: Step = {
          changes: { ...(exists && { cleared_packages: UNKNOWN, old: UNKNOWN }), new: UNKNOWN },
          async apply(acting) {
            const version = async (): Promise<string> =>
              (await runQuery(acting, [python, '-V'], { user: args.user })).trim();
            const cleared = exists && { cleared_packages: await freeze(acting, options), old: await version() };
            const how = { user: args.user, proxy: args.proxy, env: args.env_vars };
            const made = await createEnvironment(acting, name, creation, how);
            if (made.retcode !== 0) throw new ExecutionError(`${command[0]} failed: ${complaintOf(made)}`);
            return { changes: { ...cleared, new: await version() } };
          },
        };
        const filling = explained(
          installing(options, { packages: wanted, isNeeded: true }),
          (reason) => `Created ${name}, but ${reason}`,
        );
        return routine(
          planChange(
            { would: `Would ${exists ? 'clear' : 'create'} ${name}`, done: `Created ${name}` },
            creating,
            ...(hasPackages ? [filling] : []),
          ),
          exists,
        );
      }),
  });
  return [managed, { ...managed, name: 'virtualenv.manage' }];
}
