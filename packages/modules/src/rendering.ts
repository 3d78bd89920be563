import type { TreeOptions } from '@muster/config';
import {
  decodeSource,
  type Insulation,
  pathVariables,
  type Renderer,
  renderJinja,
  renderPipeline,
  type TemplateContext,
  type TemplateSource,
} from '@muster/templates';
import { type Dict, typeName, type Value } from '@muster/values';
import { callFunction } from './call.ts';
import type { MinionRuntime } from './context.ts';
import { pythonRenderer, renderPython } from './custom/python/renderer.ts';
import { ExecutionError, NotSupportedError } from './errors.ts';
import { optionsOf } from './functions/config.ts';
import { gpgRenderer } from './renderers/gpg.ts';
import { machineFilters } from './renderers/machine-filters.ts';
import { naclRenderer } from './renderers/nacl.ts';

export interface Rendering {
  readonly text: string | Buffer;
  /** The path within its tree, if it has one. */
  readonly path?: string | undefined;
  readonly saltenv?: string | undefined;
  /** The state or pillar file on whose behalf it is rendered. */
  readonly sls?: string | undefined;
  /** Laid over Salt's own. */
  readonly variables?: ReadonlyMap<Value, Value> | undefined;
  readonly insulation?: Insulation | undefined;
}

interface Configured {
  readonly config: TreeOptions;
}

const INLINE = '<text>';

/** The stages of a pipeline beside `jinja`, `yaml` and `json`. */
export const RENDERERS = new Map<string, (runtime: MinionRuntime, variables: Rendering['variables']) => Renderer>([
  ['gpg', gpgRenderer],
  ['nacl', naclRenderer],
  ['py', pythonRenderer],
]);

export function isTemplateEngine(engine: string): boolean {
  return engine === 'jinja' || engine === 'py';
}

export function environmentOf({ config }: MinionRuntime, saltenv: string | undefined): string {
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
  const { grains, pillar, functions, services } = runtime;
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
    roots: runtime.config.file_roots.get(saltenv),
    jinjaOptions: withOldOptions(runtime, jinjaOptions),
    functions: {
      names: () => functions.keys(),
      has: (name) => functions.has(name),
      whyMissing: (name) => functions.custom?.problemOf('modules', name),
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
export async function renderText(
  runtime: MinionRuntime,
  rendering: Rendering & { readonly engine: string },
): Promise<string> {
  const { engine } = rendering;
  if (!isTemplateEngine(engine)) throw new NotSupportedError(`the template engine ${engine}`);
  if (!isAllowed(runtime, engine)) throw new ExecutionError(`the configuration does not allow the ${engine} renderer`);
  const source = sourceOf(rendering);
  const context = templateContext(runtime, rendering, runtime.config.jinja_env);
  if (engine === 'jinja') return renderJinja(source, context);
  const text = await renderPython(runtime, source, context, rendering.variables);
  if (typeof text === 'string') return text;
  throw new ExecutionError(`run() of ${source.path} must return text, not a ${typeName(text)}`);
}

/** A state, pillar or top file, through the pipeline that its shebang names, or else `pipeline`. */
export async function renderData(
  runtime: MinionRuntime,
  rendering: Rendering & { readonly pipeline?: string | undefined },
): Promise<Value> {
  const { config } = runtime;
  const { sls, pipeline = config.renderer } = rendering;
  const renderers = new Map(Array.from(RENDERERS, ([name, make]) => [name, make(runtime, rendering.variables)]));
  const context = templateContext(runtime, rendering, sls ? config.jinja_sls_env : config.jinja_env);
  return renderPipeline(sourceOf(rendering), context, {
    defaultPipeline: pipeline,
    renderers,
    isAllowed: (renderer) => isAllowed(runtime, renderer),
  });
}
