// The stateconf renderer goes over a file twice. The part before the end marker is rendered alone, and the arguments of
// its `stateconf.set` states become variables for the whole file. A file that includes it may extend them first.
import { type Dict, isDict, str, typeName, type Value } from '@muster/values';
import type { TemplateContext } from '../context.ts';
import { fail } from '../errors.ts';
import { declarationsIn, type Rewriting, rewriteStates } from './rewrite.ts';

const END_MARKER = /#\s*-+\s*end of state config\s*-+/;

/** The settings of one run's files, by their absolute IDs. */
export class StateSettings {
  readonly #declared = new Map<string, Dict>();
  readonly #extended = new Map<string, Dict>();

  note(data: Dict): void {
    for (const [store, states] of [
      [this.#declared, data],
      [this.#extended, data.get('extend')],
    ] as const) {
      for (const { id, module, args } of declarationsIn(states)) {
        if (module === 'stateconf')
          store.set(id, new Map([...(store.get(id) ?? []), ...args.filter(isDict).flatMap((arg) => [...arg])]));
      }
    }
  }

  variablesFor(sls: string): [string, Value][] {
    return [...this.#declared].map(([id, settings]) => [
      id.startsWith(`${sls}::`) ? id.slice(sls.length + 2) : id,
      new Map([...settings, ...(this.#extended.get(id) ?? [])]),
    ]);
  }
}

/** From what follows the name in the shebang, such as `-o yaml . jinja`. With `-p` there is no pipeline: its input is data. */
export function stateconfOptions(argline: string): { flags: string; pipeline: string | undefined } {
  const [, flags = '', rest = ''] = /^((?:-\S+\s*)*)(.*)$/s.exec(argline) ?? [];
  if (/[^-Gosp\s]/.test(flags)) fail('stateconf takes the options -G, -o, -s and -p');
  if (flags.includes('p')) return { flags, pipeline: undefined };
  const [data = '', template] = (rest || 'yaml . jinja').split(/\s+\.\s+/);
  if (template === undefined || `${data} ${template}`.includes('stateconf'))
    fail("stateconf needs a data renderer, a dot and a template renderer, such as 'yaml . jinja'");
  return { flags, pipeline: `${template}|${data}` };
}

export async function renderStateconf(
  input: Value,
  argline: string,
  context: TemplateContext,
  settings: StateSettings,
  render: (text: string, pipeline: string, context: TemplateContext) => Promise<Value>,
): Promise<Dict> {
  const { flags, pipeline } = stateconfOptions(argline);
  const [sls, saltenv] = [str(context.variables.get('sls') ?? ''), str(context.variables.get('saltenv') ?? 'base')];
  const rewritten = (data: Value, rewriting: Rewriting): Dict => {
    if (!isDict(data)) return fail(`stateconf needs a dictionary of states, but was given a ${typeName(data)}`);
    const states = rewriteStates(data, rewriting);
    settings.note(states);
    return states;
  };
  if (pipeline === undefined) return rewritten(input, { sls, saltenv, flags });
  if (typeof input !== 'string') return fail('stateconf takes text. After a renderer that gives data, it needs -p');
  // The line stays, so that errors have the right numbers.
  const text = input.replace(/^#![^\r\n]*/, '');
  const pass = (part: string, variables: [string, Value][]): Promise<Value> => {
    const folder = sls.replace(/\.[^.]*$/, '').replaceAll('.', '/') || '.';
    return render(part, pipeline, {
      ...context,
      variables: new Map([...context.variables, ['sls_dir', folder], ...variables]),
    });
  };
  const marker = END_MARKER.exec(text);
  if (marker) rewritten(await pass(text.slice(0, marker.index), []), { sls, saltenv, flags: 'G' });
  return rewritten(await pass(text, settings.variablesFor(sls)), { sls, saltenv, flags });
}
