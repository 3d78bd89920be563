import type { Insulation, Renderer, TemplateContext, TemplateSource } from '@muster/templates';
import type { Value } from '@muster/values';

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
  readonly stackFile?: TemplateContext['stackFile'];
}

export interface TextRendering extends Rendering {
  /** As `template:` names it. */
  readonly engine: string;
}

/** A renderer that needs nothing of a template's surroundings. `path` is for an error to name. */
export type Decrypter = (input: Value, stage: { readonly path: string }) => Promise<Value>;

/** A row in the table of renderers. Jinja, the data formats and stateconf are part of the pipeline itself, and have none. */
export interface RendererRow<Runtime> {
  readonly name: string;
  /** As a stage of a pipeline, which a shebang names. */
  stage(runtime: Runtime, variables: Rendering['variables']): Renderer;
  /** Only for one that `template:` may name. */
  template?(
    runtime: Runtime,
    source: TemplateSource,
    context: TemplateContext,
    variables: Rendering['variables'],
  ): Promise<string>;
  /** Only for one that `decrypt_pillar` may name. */
  decrypter?(runtime: Runtime): Decrypter;
}
