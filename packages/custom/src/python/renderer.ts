import { ExecutionError } from '@muster/host';
import type { MinionRuntime, NamedRenderer } from '@muster/runtime';
import type { Renderer, TemplateContext, TemplateSource } from '@muster/templates';
import { type Dict, dict, typeName, type Value } from '@muster/values';
import { customRoot } from '../manifest.ts';
import { askPython } from './session.ts';

/** Python has these already. */
const SHARED = ['grains', 'pillar', 'opts'];

/** What the `run()` of a Python file returns. `own` are the caller's variables, which it also sees as `context`. */
function renderPython(
  runtime: MinionRuntime,
  { text, path }: TemplateSource,
  context: TemplateContext,
  own: ReadonlyMap<Value, Value> = dict(),
): Promise<Value> {
  const further = [...context.variables].filter(([name]) => !SHARED.includes(name) || own.has(name));
  const variables: Dict = new Map([['context', new Map(own)], ...further]);
  return askPython(runtime, 'render', { text, path, root: customRoot(runtime.config), variables });
}

function pythonStage(runtime: MinionRuntime, own: ReadonlyMap<Value, Value> | undefined): Renderer {
  return async (text, { path, context }) => {
    if (typeof text !== 'string')
      throw new ExecutionError(`the renderer 'py' takes text, but was given a ${typeName(text)}`);
    return (await renderPython(runtime, { text, path }, context, own)) ?? dict();
  };
}

export const pythonRenderer: NamedRenderer = {
  name: 'py',
  stage: pythonStage,
  async template(runtime, source, context, own) {
    const text = await renderPython(runtime, source, context, own);
    if (typeof text === 'string') return text;
    throw new ExecutionError(`run() of ${source.path} must return text, not a ${typeName(text)}`);
  },
};
