import { RenderError, renderJinja, type TemplateContext } from '@muster/templates';
import { dict, MusterError } from '@muster/values';
import { LIMITS } from '../../packages/templates/src/limits.ts';

// Under the real limits a sound template may work for a minute. Under these, anything slow has escaped them.
Object.assign(LIMITS, { steps: 5000, characters: 20_000, items: 2000, integerBits: 4096, seconds: 0.5 });

const FILES = new Map([
  ['m', '{% macro f(a=1) %}{{ a }}{% endmacro %}{% block b %}base{% endblock %}'],
  ['y', '{"a": [1]}'],
]);

function newContext(): TemplateContext {
  const values = { s: 'a b,c', n: 3, l: [2, 1, 3], d: { a: 1, b: { c: [] } }, r: [{ a: 1 }, { a: 2 }] };
  return {
    variables: new Map(Array.from(dict(values), ([name, value]) => [String(name), value])),
    functions: { names: () => ['t.echo'], has: (name) => name === 't.echo', call: async (_, { args }) => [...args] },
    askMachine: async (filter) => filter,
    load: async (path) => FILES.get(path),
  };
}

/** The renderer wraps every error, so what counts is the one inside. It has words of its own for a full stack. */
function isIntended(error: unknown): boolean {
  if (error instanceof RenderError) return error.cause === undefined || isIntended(error.cause);
  return error instanceof MusterError || (error instanceof RangeError && error.message.includes('call stack'));
}

export async function checkTemplate(text: string): Promise<void> {
  try {
    await renderJinja({ text, path: 'init.sls' }, newContext());
  } catch (error) {
    if (!(error instanceof RenderError && isIntended(error))) throw new Error(`Rendering ${text}`, { cause: error });
  }
}
