import { environmentOf, type MinionRuntime, renderData, whyUndecided } from '@muster/runtime';
import {
  CompileError,
  compileTop,
  Gatherer,
  type High,
  type Selection,
  type StateTree,
  selectFromTop,
  type Top,
} from '@muster/states';
import { slsNames, topFileOf } from '@muster/trees';
import { messageOf, str, t } from '@muster/values';

/** The minion's file server and renderers, as the compiler wants them. */
export function stateTree(runtime: MinionRuntime): StateTree {
  const { files } = runtime.services;
  return {
    environments: () => files.envs(),
    slsNames: async (saltenv) => slsNames((await files.list(saltenv)).files),
    async renderSls(sls, saltenv) {
      const stem = sls.replaceAll('.', '/');
      for (const path of [`${stem}.sls`, `${stem}/init.sls`]) {
        const text = await files.read(path, saltenv);
        if (text !== undefined) return { path, data: await renderData(runtime, { text, path, saltenv, sls }) };
      }
      return undefined;
    },
    async renderTop(path, saltenv) {
      const text = await files.read(path, saltenv);
      return text === undefined ? undefined : renderData(runtime, { text, path, saltenv });
    },
  };
}

export function topOf(runtime: MinionRuntime, path = runtime.config.state_top): Promise<Top> {
  const { saltenv, state_top_saltenv, top_file_merging_strategy, env_order, default_top } = runtime.config;
  const options = { saltenv, state_top_saltenv, top_file_merging_strategy, env_order, default_top };
  return compileTop(stateTree(runtime), { ...options, path: topFileOf({ state_top: path }) });
}

/** What the top file gives this minion. */
export async function topSelection(
  runtime: MinionRuntime,
  path?: string,
  mayLeaveUndecided: (saltenv: string) => boolean = () => false,
): Promise<Selection> {
  const { config, grains, pillar, log, services } = runtime;
  const [top, environments] = await Promise.all([topOf(runtime, path), services.files.envs()]);
  const selection = selectFromTop(top, {
    minion: { id: config.id, grains, pillar },
    nodegroups: config.nodegroups,
    environments,
    onMalformed: (error) => log.warn(messageOf(error)),
    onUndecided(target, saltenv) {
      if (!mayLeaveUndecided(saltenv))
        throw new CompileError([`The top file cannot be used, since ${whyUndecided(runtime, target)}`]);
    },
  });
  return config.opts.get('has_master_tops') === true ? withMasterTops(runtime, selection) : selection;
}

async function withMasterTops({ config, grains, services }: MinionRuntime, selection: Selection): Promise<Selection> {
  const matches = await services.master?.call('tops.match', { grains }).catch((error) => {
    throw new CompileError([`The states of this minion are not known: ${messageOf(error)}`]);
  });
  for (const [key, names] of matches ?? []) {
    const saltenv = str(key);
    if ((config.saltenv ?? saltenv) !== saltenv) continue;
    const lists = [selection.get(saltenv) ?? [], t.list(t.string).read(names)];
    selection.set(saltenv, [...new Set((config.master_tops_first ? lists.reverse() : lists).flat())]);
  }
  return selection;
}

export function namedSelection(runtime: MinionRuntime, mods: readonly string[]): Selection {
  return new Map([[environmentOf(runtime, undefined), [...mods]]]);
}

export function gathererFor(runtime: MinionRuntime): Gatherer {
  return new Gatherer(stateTree(runtime), runtime.config.state_auto_order);
}

export async function highOf(runtime: MinionRuntime, selection: Selection): Promise<High> {
  const gatherer = gathererFor(runtime);
  await gatherer.addSelection(selection);
  return gatherer.finish();
}
