import { dict, type Plain, toValue, type Value } from '@muster/values';
import { RenderError, renderJinja, type TemplateContext } from '../src/index.ts';

/** A template and what Salt makes of it: `null` if that is an error. */
export type Case = readonly [template: string, output: string | null];

export interface Setup {
  readonly variables?: Record<string, Plain>;
  readonly files?: Record<string, string>;
  readonly functions?: Record<string, (...args: Value[]) => Value>;
  readonly jinjaOptions?: Record<string, Plain>;
}

export function contextOf({ variables = {}, files = {}, functions = {}, jinjaOptions }: Setup = {}): TemplateContext {
  const [tree, table] = [new Map(Object.entries(files)), new Map(Object.entries(functions))];
  return {
    variables: new Map(Object.entries(variables).map(([name, value]) => [name, toValue(value)])),
    jinjaOptions: dict(jinjaOptions),
    functions: {
      names: () => table.keys(),
      has: (name) => table.has(name),
      call: async (name, { args, kwargs }) => table.get(name)?.(...args, ...kwargs.values()) ?? null,
    },
    askMachine: async (filter, { args }) => [filter, ...args],
    load: async (path) => tree.get(path),
  };
}

export function render(text: string, setup?: Setup): Promise<string> {
  return renderJinja({ text, path: 'app/init.sls' }, contextOf(setup));
}

export async function outputOrNull(text: string, setup?: Setup): Promise<string | null> {
  try {
    return await render(text, setup);
  } catch (error) {
    if (error instanceof RenderError) return null;
    throw error;
  }
}
