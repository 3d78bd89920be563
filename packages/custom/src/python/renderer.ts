import { ExecutionError } from '@muster/host';
import type { MinionRuntime, NamedRenderer } from '@muster/runtime';
import type { Renderer, TemplateContext, TemplateSource } from '@muster/templates';
import { type Dict, dict, typeName, type Value } from '@muster/values';
import { customRoot } from '../manifest.ts';
import { askPython } from './session.ts';

/** Python has these already. */
const SHARED = ['grains', 'pillar', 'opts'];

/** The variables of a template that Python has to be sent. `own` are the caller's. */
export function variablesFor({ variables }: TemplateContext, own: ReadonlyMap<Value, Value> | undefined): Dict {
  return new Map([...variables].filter(([name]) => !SHARED.includes(name) || own?.has(name)));
}

/** What the `run()` of a Python file returns. It also sees `own` as `context`. */
function renderPython(
  runtime: MinionRuntime,
  { text, path }: TemplateSource,
  context: TemplateContext,
  own: ReadonlyMap<Value, Value> = dict(),
): Promise<Value> {
  const variables: Dict = new Map([['context', new Map(own)], ...variablesFor(context, own)]);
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
