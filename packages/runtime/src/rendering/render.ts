// Rendering joins `@muster/templates` to a minion. A template gets the minion's grains, pillar and options as
// variables, its functions as `salt`, and the file server for its imports. Stages other than Jinja, YAML and JSON come
// from the table of renderers.
import type { TreeOptions } from '@muster/config';
import { ExecutionError } from '@muster/host';
import {
  decodeSource,
  pathVariables,
  renderJinja,
  renderPipeline,
  type TemplateContext,
  type TemplateSource,
} from '@muster/templates';
import { type Dict, MusterError, type Value } from '@muster/values';
import { borrow } from '../borrowing.ts';
import { callFunction } from '../call.ts';
import type { MinionRuntime, Observer, Tables } from '../context.ts';
import { optionsOf } from '../lookup/settings.ts';
import { whyMissing } from '../restrictions.ts';
import { machineFilters } from './machine-filters.ts';
import type { Rendering, TextRendering } from './renderer.ts';

interface Configured {
  readonly config: TreeOptions;
}

const INLINE = '<text>';

export function isTemplateEngine({ renderers }: Pick<Tables, 'renderers'>, engine: string): boolean {
  return engine === 'jinja' || renderers().get(engine)?.template !== undefined;
}

export function environmentOf({ config }: Observer, saltenv: string | undefined): string {
  return saltenv ?? config.saltenv ?? 'base';
}

export function isAllowed({ config }: Configured, renderer: string): boolean {
  const { renderer_whitelist: allowed, renderer_blacklist: barred } = config;
  return !barred.includes(renderer) && (allowed.length === 0 || allowed.includes(renderer));
}

function sourceOf({ text, path = INLINE }: Rendering): TemplateSource {
  return { path, text: typeof text === 'string' ? text : decodeSource(text, path) };
}

export function withOldOptions({ config }: Configured, jinjaOptions: Dict): Dict {
  const options = new Map(jinjaOptions);
  if (config.jinja_trim_blocks) options.set('trim_blocks', true);
  if (config.jinja_lstrip_blocks) options.set('lstrip_blocks', true);
  return options;
}

function templateContext(runtime: MinionRuntime, rendering: Rendering, jinjaOptions: Dict): TemplateContext {
  const { grains, pillar, tables, services } = runtime;
  const { path, sls } = rendering;
  const saltenv = environmentOf(runtime, rendering.saltenv);
  const variables = new Map<string, Value>([
    ['grains', grains],
    ['pillar', pillar],
    ['opts', optionsOf(runtime).set('pillar', pillar)],
    ['saltenv', saltenv],
  ]);
  if (sls !== undefined) for (const [name, value] of pathVariables(path ?? '', sls)) variables.set(name, value);
  if (path !== undefined) variables.set('tplpath', services.files.cachePath(path, saltenv) ?? path);
  for (const [name, value] of rendering.variables ?? []) if (typeof name === 'string') variables.set(name, value);
  return {
    variables,
    insulation: rendering.insulation,
    stackFile: rendering.stackFile,
    roots: runtime.config.file_roots.get(saltenv),
    jinjaOptions: withOldOptions(runtime, jinjaOptions),
    functions: {
      names: () => tables.functions.keys(),
      has: (name) => tables.functions.has(name),
      borrow: (name) => borrow(runtime, 'modules', name),
      whyMissing: (name) => whyMissing(tables, 'modules', name),
      call: (name, callArguments) => callFunction(runtime, name, callArguments),
    },
    askMachine: (filter, callArguments) => machineFilters(runtime)[filter](callArguments),
    async load(name) {
      const contents = await services.files.read(name, saltenv);
      return contents && decodeSource(contents, name);
    },
  };
}

/** A template, as `template: jinja` or `template: py` asks for it. */
export async function renderText(runtime: Observer, rendering: TextRendering): Promise<string> {
  if (!('tables' in runtime)) return runtime.render(rendering);
  const { engine } = rendering;
  if (!isAllowed(runtime, engine)) throw new ExecutionError(`the configuration does not allow the ${engine} renderer`);
  if (engine !== 'jinja') await borrow(runtime, 'renderers', engine);
  if (!isTemplateEngine(runtime.tables, engine)) {
    const problem = runtime.tables.custom?.problemOf('renderers', engine);
    throw new MusterError(
      'NOT_SUPPORTED',
      `the template engine ${engine} is not supported${problem ? `. ${problem}` : ''}`,
    );
  }
  const source = sourceOf(rendering);
  const context = templateContext(runtime, rendering, runtime.config.jinja_env);
  const template = runtime.tables.renderers().get(engine)?.template;
  const text = await (template
    ? template(runtime, source, context, rendering.variables)
    : renderJinja(source, context));
  runtime.services.witness?.rendered(rendering.path, source.text, text);
  return text;
}

/** A state, pillar or top file, through the pipeline that its shebang names, or else `pipeline`. */
export async function renderData(
  runtime: MinionRuntime,
  rendering: Rendering & { readonly pipeline?: string | undefined },
): Promise<Value> {
  const { config } = runtime;
  const { sls, pipeline = config.renderer } = rendering;
  const rows = runtime.tables.renderers();
  const renderers = {
    has: (name: string) => rows.has(name),
    keys: () => rows.keys(),
    get: (name: string) => rows.get(name)?.stage(runtime, rendering.variables),
  };
  const context = templateContext(runtime, rendering, sls ? config.jinja_sls_env : config.jinja_env);
  return renderPipeline(sourceOf(rendering), context, {
    defaultPipeline: pipeline,
    run: runtime,
    renderers,
    borrow: (renderer) => borrow(runtime, 'renderers', renderer),
    whyMissing: (renderer) => runtime.tables.custom?.problemOf('renderers', renderer),
    isAllowed: (renderer) => isAllowed(runtime, renderer),
  });
}
