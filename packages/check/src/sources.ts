import { posix } from 'node:path';
import type { TreeOptions } from '@muster/config';
import { isAllowed, templateText, withOldOptions } from '@muster/runtime';
import {
  CORE_RENDERERS,
  Fault,
  pathVariables,
  plainSketch,
  RenderError,
  rendererNames,
  type Sketch,
  surveyTemplate,
  type TemplateSource,
  type Use,
} from '@muster/templates';
import { slsNames } from '@muster/trees';
import type { Dict, Value } from '@muster/values';
import type { Catalog } from './catalog.ts';
import { afterStateconf, pipelineOf, tomlOutlines } from './formats.ts';
import { type Outlines, outlinesOf } from './outline.ts';
import { checkPython } from './python.ts';
import type { Kind, Place, Report } from './report.ts';
import type { Tree, TreeFile } from './tree.ts';

export function slsOf({ path }: TreeFile): string {
  return slsNames([path])[0] ?? path;
}

interface TemplateReading {
  readonly engine?: string;
  readonly isYaml?: boolean;
  readonly options?: Dict;
  /** For a state's source, which need not be UTF-8, nor text. */
  readonly coding?: { readonly encoding: string | undefined };
}

/** Checks the Jinja, the Python and the YAML in the files of one tree, and follows their imports. */
export class Sources {
  readonly #seen = new Set<TreeFile>();

  constructor(
    readonly tree: Tree,
    readonly config: TreeOptions,
    readonly catalog: Catalog,
    readonly report: Report,
  ) {}

  /** A state, pillar or top file. Gives nothing if its data cannot be told. */
  sls(entry: TreeFile): Outlines | undefined {
    const { report, config } = this;
    const { file } = entry;
    const source = this.tree.read(entry);
    const builtin = this.catalog.builtin.renderers();
    const lacking = (source ? rendererNames(source, config.renderer) : []).filter(
      (name) => !CORE_RENDERERS.includes(name) && !builtin.has(name),
    );
    for (const name of lacking)
      this.catalog.renderer(name, { file, line: 1 }, `the renderer '${name}' is not available`);
    if (lacking.length > 0 && this.catalog.borrowing.python === undefined) return undefined;
    const options = {
      defaultPipeline: config.renderer,
      renderers: new Set([...builtin.keys(), ...lacking]),
      isAllowed: (name: string) => isAllowed(this, name),
    };
    const pipeline = source && this.#attempt(file, 'renderer', () => pipelineOf(source, options));
    if (!source || !pipeline) return undefined;
    const { stages, stateconf: flags } = pipeline;
    if (stages.includes('py')) {
      checkPython(source.text, file, report, this.catalog);
      return undefined;
    }
    const sketches = stages.includes('jinja')
      ? this.#jinja(entry, source, pathVariables(entry.path, slsOf(entry)), config.jinja_sls_env)()
      : [plainSketch(source.text)];
    // JSON is read as the YAML that it also is. A file that is encrypted as a whole cannot be read.
    const format = stages.find((name) => name !== 'jinja') ?? '';
    if (!['yaml', 'json', 'yamlex', 'toml'].includes(format)) {
      report.unchecked({ file, line: 1 }, 'renderer', `what the pipeline ${stages.join('|')} gives`);
      return undefined;
    }
    const outlines =
      sketches &&
      (format === 'toml'
        ? tomlOutlines(sketches, file, report)
        : outlinesOf(sketches, file, report, format === 'yamlex'));
    if (!outlines || flags === undefined) return outlines;
    const rewriting = { sls: slsOf(entry), saltenv: entry.saltenv, flags };
    return this.#attempt(file, 'renderer', () => ({
      ...outlines,
      parts: outlines.parts.map((part) => afterStateconf(part, rewriting)),
    }));
  }

  /** A file that a state renders, or that another imports. */
  template(
    entry: TreeFile,
    { engine = 'jinja', isYaml = false, options = this.config.jinja_env, coding }: TemplateReading = {},
  ): void {
    if (this.#seen.has(entry)) return;
    this.#seen.add(entry);
    const source = this.tree.read(entry, coding && ((bytes) => templateText(bytes, coding)));
    if (!source) return;
    if (engine === 'py') checkPython(source.text, entry.file, this.report, this.catalog);
    else {
      // Its `tpldir` depends on who imports it, and how.
      const sketches = this.#jinja(entry, source, new Map(), options);
      if (isYaml) outlinesOf(sketches() ?? [], entry.file, this.report);
    }
  }

  /** Something that the tree lacks is an error, unless the tree is not all there is. */
  missing(place: Place, kind: Kind, message: string): void {
    if (this.tree.isPartial) this.report.warning(place, kind, `${message}, unless git supplies it`);
    else this.report.error(place, kind, message);
  }

  #attempt<T>(file: string, kind: Kind, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof RenderError || error instanceof Fault)) throw error;
      const { line, problem } = error instanceof RenderError ? error : { line: 1, problem: error.message };
      this.report.error({ file, line }, kind, problem);
      this.report.unchecked({ file, line }, kind, 'the rest of this file, until its error is mended');
      return undefined;
    }
  }

  #jinja(
    entry: TreeFile,
    source: TemplateSource,
    variables: ReadonlyMap<string, Value>,
    options: Dict,
  ): () => Sketch[] | undefined {
    const { file } = entry;
    const survey = this.#attempt(file, 'syntax', () =>
      surveyTemplate(source, variables, withOldOptions(this, options)),
    );
    for (const use of survey?.uses ?? []) {
      const place = { file, line: use.line, guard: use.guard };
      if ('problem' in use) this.report.error(place, use.kind, use.problem);
      else if (use.name === undefined)
        this.report.unchecked(
          place,
          use.kind,
          `${use.kind === 'import' ? 'a template' : 'an execution function'} whose name is computed`,
        );
      else if (use.kind === 'function') this.catalog.function(use.name, place, use.call);
      else this.#import(entry, { ...use, name: use.name }, place, options);
    }
    return () => survey && this.#attempt(file, 'syntax', survey.sketches);
  }

  #import(
    from: TreeFile,
    { name, format, isOptional }: Use & { kind: 'import'; name: string },
    place: Place,
    options: Dict,
  ): void {
    const isRelative = /^\.\.?\//.test(name);
    const found = this.tree.find(posix.join(isRelative ? posix.dirname(from.path) : '.', name), from.saltenv);
    if (found) this.template(found, { isYaml: format === 'yaml', options });
    else if (isOptional) return;
    else if (isRelative && !from.path.endsWith('.sls'))
      this.report.warning(
        place,
        'import',
        `the template '${name}' does not exist, unless it is beside the importing SLS`,
      );
    else this.missing(place, 'import', `the template '${name}' does not exist`);
  }
}
