import { ExecutionError } from '@muster/host';
import type { MinionRuntime, NamedRenderer } from '@muster/runtime';
import type { TemplateContext } from '@muster/templates';
import { dict, typeName, type Value } from '@muster/values';
import { variablesFor } from '../python/renderer.ts';
import { askAbout, type RendererSource } from '../python/session.ts';

/** Those that turn text into text, and so may be a file's `template`. */
export const BORROWED_ENGINES: readonly string[] = ['cheetah', 'genshi', 'mako', 'wempy'];

export function borrowedRenderer(source: RendererSource, name: string): NamedRenderer {
  const render = (
    runtime: MinionRuntime,
    data: Value,
    argline: string,
    context: TemplateContext,
    own: ReadonlyMap<Value, Value> | undefined,
  ): Promise<Value> => askAbout(runtime, source, 'stage', { data, argline, variables: variablesFor(context, own) });

  const stage: NamedRenderer['stage'] =
    (runtime, own) =>
    async (data, { argline, context }) => {
      const rendered = (await render(runtime, data, argline, context, own)) ?? dict();
      if (context.insulation && typeof rendered === 'string')
        throw new ExecutionError(`${name} cannot keep an event's data from being read as YAML. Use jinja or py here`);
      return rendered;
    };
  const template: NamedRenderer['template'] = async (runtime, { text, path }, context, own) => {
    const rendered = await render(runtime, text, '', context, own);
    if (typeof rendered === 'string') return rendered;
    throw new ExecutionError(`${name} made a ${typeName(rendered)} of ${path}, and not text`);
  };
  return BORROWED_ENGINES.includes(name) ? { name, stage, template } : { name, stage };
}
