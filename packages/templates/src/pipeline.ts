import { isTruthy, typeName, type Value } from '@muster/values';
import type { PipelineOptions, TemplateContext, TemplateSource } from './context.ts';
import { type Format, readDocument } from './engine/documents.ts';
import { withoutByteOrderMark } from './engine/loader.ts';
import type { Output } from './engine/output.ts';
import { Fault, RenderError } from './errors.ts';
import { renderToOutput } from './render.ts';
import { renderStateconf, StateSettings } from './stateconf/render.ts';

interface Stage {
  readonly name: string;
  readonly argline: string;
}

/** The stages that need no row in a table of renderers. */
export const CORE_RENDERERS: readonly string[] = ['jinja', 'yaml', 'json', 'yamlex', 'toml', 'stateconf'];

function stagesOf(pipeline: string): Stage[] {
  // Old names put the format before the template engine: `yaml_jinja` is `jinja|yaml`.
  const current = pipeline.trim().replace(/^(yaml|yamlex|json)_(jinja|mako|wempy)(?=\s|$)/, '$2|$1');
  return current.split('|').map((part) => {
    const [, name = '', argline = ''] = /^(\S*)\s*([\s\S]*)$/.exec(part.trim()) ?? [];
    return { name, argline };
  });
}

/** The pipeline that the first line names. One that names a program, such as `#!/bin/sh`, is only text. */
function shebangOf(text: string): string | undefined {
  return /^#!(?!\s*\/)([^\r\n]*)/.exec(text)?.[1];
}

function refuse(source: TemplateSource, problem: string): never {
  throw new RenderError(problem, { source, line: 1 });
}

function readData(format: Format, text: string, source: TemplateSource, origins: Output | undefined): Value {
  // JSON has no comments, so the shebang is dropped, though not its line.
  const body = format === 'json' ? text.replace(/^#![^\n]*/, '') : text;
  if (body.trim() === '') return new Map();
  // As in Salt, `| yaml` later keeps the order of these dicts, but sorts those of `import_yaml`.
  const data = readDocument(format, body, source, { origins, isOrdered: true });
  return data === null || (format !== 'json' && !isTruthy(data)) ? new Map() : data;
}

/** The names in a file's pipeline, whether or not there are such renderers. */
export function rendererNames({ text }: TemplateSource, defaultPipeline: string): string[] {
  return stagesOf(shebangOf(withoutByteOrderMark(text)) ?? defaultPipeline).map(({ name }) => name);
}

/** The renderers that a file passes through. Throws if one of them cannot be used. */
export function stagesFor(
  source: TemplateSource,
  options: Omit<PipelineOptions, 'renderers'> & {
    readonly renderers?: Pick<ReadonlySet<string>, 'has' | 'keys'> | undefined;
  },
): Stage[] {
  const stages = stagesOf(shebangOf(withoutByteOrderMark(source.text)) ?? options.defaultPipeline);
  for (const { name } of stages) {
    if (!CORE_RENDERERS.includes(name) && !options.renderers?.has(name)) {
      const known = [...CORE_RENDERERS, ...(options.renderers?.keys() ?? [])].join(', ');
      const reason = options.whyMissing?.(name);
      refuse(source, `the renderer '${name}' is not available${reason ? `. ${reason}` : `: there are ${known}`}`);
    }
    if (options.isAllowed?.(name) === false)
      refuse(source, `the renderer '${name}' is not allowed by the configuration`);
  }
  return stages;
}

/** By the `run` that they belong to. */
const stateSettings = /* @__PURE__ */ new WeakMap<object, StateSettings>();

async function throughStateconf(
  input: Value,
  argline: string,
  source: TemplateSource,
  context: TemplateContext,
  options: PipelineOptions,
): Promise<Value> {
  const { run = options } = options;
  const settings = stateSettings.get(run) ?? new StateSettings();
  stateSettings.set(run, settings);
  try {
    return await renderStateconf(input, argline, context, settings, (text, defaultPipeline, within) =>
      renderPipeline({ path: source.path, text }, within, { ...options, defaultPipeline }),
    );
  } catch (error) {
    if (error instanceof Fault) refuse(source, error.message);
    throw error;
  }
}

/** Passes a file through the renderers that its shebang names. Data from a file with nothing in it is an empty dict. */
export async function renderPipeline(
  source: TemplateSource,
  context: TemplateContext,
  options: PipelineOptions,
): Promise<Value> {
  const { path } = source;
  const text = withoutByteOrderMark(source.text);
  for (const name of rendererNames(source, options.defaultPipeline)) {
    if (!CORE_RENDERERS.includes(name) && options.isAllowed?.(name) !== false) await options.borrow?.(name);
  }
  const stages = stagesFor(source, options);
  let value: Value = text;
  let origins: Output | undefined;
  for (const [position, { name, argline }] of stages.entries()) {
    const renderer = options.renderers?.get(name);
    if (renderer) {
      value = await renderer(value, { path, argline, context });
      origins = undefined;
    } else if (name === 'stateconf') value = await throughStateconf(value, argline, source, context, options);
    else if (typeof value !== 'string')
      refuse(source, `the renderer '${name}' takes text, but was given a ${typeName(value)}`);
    else if (name === 'jinja') {
      origins = await renderToOutput(
        { path, text: value },
        context,
        /^yaml(ex)?$/.test(stages[position + 1]?.name ?? ''),
      );
      value = origins.text;
    } else value = readData(name as Format, value, source, origins);
  }
  // Text keeps the line ends of its file.
  return typeof value === 'string' && text.includes('\r\n') ? value.replace(/\r?\n/g, '\r\n') : value;
}
