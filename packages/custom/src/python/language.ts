import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { MinionRuntime } from '@muster/runtime';
import { equals, isDict, messageOf, t } from '@muster/values';
import type { CustomSource, Description, Language, Member } from '../language.ts';
import { askPython, isPythonRunning, type PythonFunction } from './session.ts';
import { pythonState } from './state.ts';

async function describe(runtime: MinionRuntime, sources: readonly CustomSource[]): Promise<Description[]> {
  const members = t.list(
    t.record({ name: t.string, summary: t.string, reacts: t.boolean, outputter: t.string.optional() }),
  );
  const limit = { timeoutMs: runtime.config.custom_module_timeout * 1000 };
  const descriptions = new Map<CustomSource, Description>();
  // The `__virtual__` of a state often looks for the functions that it needs.
  const modulesFirst = [...sources].sort((a, b) => Number(b.kind === 'modules') - Number(a.kind === 'modules'));
  for (const source of modulesFirst) {
    try {
      if (descriptions.size === 0) await askPython(runtime, 'begin_sync', {}, limit);
      const found = await askPython(runtime, 'describe', { source: { ...source } }, limit);
      descriptions.set(source, { members: members.read(found) });
    } catch (error) {
      descriptions.set(source, { members: [], problem: messageOf(error) });
    }
  }
  if (isPythonRunning(runtime)) await askPython(runtime, 'end_sync', {}, limit);
  return sources.flatMap((source) => descriptions.get(source) ?? []);
}

function pythonFunction(source: CustomSource, { name, summary, outputter }: Member): PythonFunction {
  return {
    name,
    summary,
    outputter,
    rest: t.any,
    keywords: true,
    pythonSource: source,
    async invoke({ args, kwargs }, context) {
      const job = context.job ? { ...context.job, pid: process.pid } : {};
      const details = { source: { ...source }, name, args, kwargs: new Map(kwargs), job };
      const [value = null, retcode] = t.list(t.any).read(await askPython(context, 'call', details));
      if (retcode) context.setRetcode(typeof retcode === 'number' ? retcode : 1);
      return value;
    },
  };
}

/** Modules written for Salt, run by the machine's `python3`. */
export function pythonLanguage(): Language {
  return {
    handles: (path) => path.endsWith('.py') || existsSync(join(path, '__init__.py')),
    describe,
    functionFor: pythonFunction,
    stateFor: pythonState,
    async callHook(runtime, source, { name, args, kwargs = new Map(), timeoutMs }) {
      const details = { source: { ...source }, name, args: [...args], kwargs };
      const [value, pillar] = t.list(t.any).read(await askPython(runtime, 'hook', details, { timeoutMs }));
      const [, given] = args;
      if (isDict(pillar) && isDict(given) && !equals(pillar, given)) {
        given.clear();
        for (const [key, member] of pillar) given.set(key, member);
      }
      return value;
    },
    grainsOf: async (runtime, source) => t.dict.read(await askPython(runtime, 'grains', { source: { ...source } })),
  };
}
