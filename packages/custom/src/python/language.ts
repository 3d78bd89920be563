import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { MinionRuntime } from '@muster/runtime';
import { equals, isDict, messageOf, t } from '@muster/values';
import type { CustomSource, Description, Language, Member } from '../language.ts';
import { memberFields } from '../manifest.ts';
import { askAbout, askPython, type PythonFunction, runningPython } from './session.ts';
import { pythonState } from './state.ts';

async function describe(runtime: MinionRuntime, sources: readonly CustomSource[]): Promise<Description[]> {
  const timeoutMs = runtime.config.custom_module_timeout * 1000;
  const begun = new Set<boolean>();
  async function describeIn(inSalt: boolean, source: CustomSource): Promise<Description> {
    try {
      if (!begun.has(inSalt)) await askPython(runtime, 'begin_sync', {}, { timeoutMs, inSalt });
      begun.add(inSalt);
      const found = await askPython(runtime, 'describe', { source: { ...source } }, { timeoutMs, inSalt });
      return { members: t.list(t.record(memberFields)).read(found), needsSalt: inSalt || undefined };
    } catch (error) {
      return { members: [], problem: messageOf(error) };
    }
  }

  const descriptions = new Map<CustomSource, Description>();
  // The `__virtual__` of a state often looks for the functions that it needs.
  const modulesFirst = [...sources].sort((a, b) => Number(b.kind === 'modules') - Number(a.kind === 'modules'));
  for (const source of modulesFirst) {
    const own = await describeIn(false, source);
    // It may import more of Salt than Muster provides, or a library that was installed for Salt.
    const hasSecondChance = own.problem !== undefined && runtime.config.salt_python !== undefined;
    const second = hasSecondChance ? await describeIn(true, source) : own;
    const failsTwice = second.problem !== undefined && second.problem !== own.problem;
    descriptions.set(source, failsTwice ? { ...own, problem: `${own.problem}. With Salt: ${second.problem}` } : second);
  }
  for (const inSalt of begun) {
    if (runningPython(runtime, inSalt)) await askPython(runtime, 'end_sync', {}, { timeoutMs, inSalt });
  }
  return sources.flatMap((source) => descriptions.get(source) ?? []);
}

function pythonFunction(
  source: CustomSource,
  { name, summary, outputter, parameters, manual }: Member,
): PythonFunction {
  return {
    name,
    summary,
    outputter,
    parameters,
    manual,
    rest: t.any,
    keywords: true,
    pythonSource: source,
    async invoke({ args, kwargs }, context) {
      const job = context.job ? { ...context.job, pid: process.pid } : {};
      const details = { name, args, kwargs: new Map(kwargs), job };
      const [value = null, retcode] = t.list(t.any).read(await askAbout(context, source, 'call', details));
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
      const details = { name, args: [...args], kwargs };
      const [value, pillar] = t.list(t.any).read(await askAbout(runtime, source, 'hook', details, { timeoutMs }));
      const [, given] = args;
      if (isDict(pillar) && isDict(given) && !equals(pillar, given)) {
        given.clear();
        for (const [key, member] of pillar) given.set(key, member);
      }
      return value;
    },
    grainsOf: async (runtime, source) => t.dict.read(await askAbout(runtime, source, 'grains')),
  };
}
