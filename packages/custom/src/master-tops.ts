import { topsModulePath } from '@muster/config';
import { ExecutionError, operand, runTool, splitWords } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { type Dict, dict, isDict, messageOf, parseYaml, str, t, type Value } from '@muster/values';
import { askPython, endPython } from './python/session.ts';

/** A command that gets the minion's id, and prints `environment` and `classes` as a Puppet node classifier does. */
async function externalNodes(runtime: MinionRuntime, command: Value): Promise<Value> {
  const { id, pillar_timeout } = runtime.config;
  const argv = [...splitWords(t.string.read(command)), operand(id, 'id for ext_nodes')];
  const node = parseYaml(await runTool(runtime, argv, { timeoutMs: pillar_timeout * 900 })) ?? dict();
  const { environment, classes } = t
    .record({ environment: t.text.default('base'), classes: t.any.optional() })
    .read(node);
  return classes === undefined ? dict() : new Map([[environment, isDict(classes) ? [...classes.keys()] : classes]]);
}

async function customTops(runtime: MinionRuntime, name: string): Promise<Value> {
  const { config, grains } = runtime;
  const root = str(config.opts.get('extension_modules') ?? '');
  const path = topsModulePath(root, name);
  if (path === undefined) throw new ExecutionError('its module is gone');
  const kwargs = dict({ opts: { id: config.id, grains }, grains });
  const call = { source: { kind: 'tops', path, root }, name: 'top', args: [], kwargs, job: {} };
  return t.list(t.any).read(await askPython(runtime, 'call', call))[0] ?? dict();
}

/**
 * By environment, the state files that the sources of `master_tops` give a minion. One that fails stops the highstate,
 * which would otherwise succeed without those states. The cause goes to the master's log, since it may be about others.
 */
export async function matchMasterTops(runtime: MinionRuntime): Promise<Dict> {
  const matches = new Map<string, string[]>();
  for (const [name, setting] of t.dict.read(runtime.config.opts.get('master_tops'))) {
    try {
      const found = await (name === 'ext_nodes' ? externalNodes(runtime, setting) : customTops(runtime, str(name)));
      for (const [key, names] of t.dict.read(found)) {
        const saltenv = str(key);
        matches.set(saltenv, [...(matches.get(saltenv) ?? []), ...t.list(t.text).readAt(saltenv, names)]);
      }
    } catch (error) {
      runtime.log.error(`The master_tops source ${str(name)} failed for ${runtime.config.id}: ${messageOf(error)}`);
      throw new ExecutionError(`the master_tops source ${str(name)} failed. The master's log says why`);
    } finally {
      endPython(runtime);
    }
  }
  return matches;
}
