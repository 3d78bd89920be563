import type { CallArguments, Dict, Value } from '@muster/values';
import type { Insulation } from './insulation.ts';

export interface TemplateSource {
  readonly text: string;
  /** The path within its tree, such as `nginx/map.jinja`. Errors name it, and relative imports start from it. */
  readonly path: string;
}

/** What `salt[...]` stands for. */
export interface TemplateFunctions {
  names(): Iterable<string>;
  has(name: string): boolean;
  /** Gives a promise if the name may be among them only once that has settled. `zfs.*` asks for a module. */
  borrow?(name: string): Promise<void> | undefined;
  /** Why a function or a module is not among them, if more is known than that. */
  whyMissing?(name: string): string | undefined;
  call(name: string, callArguments: CallArguments): Promise<Value>;
}

/** The filters that look at the machine or the network, which this package never does itself. */
export const MACHINE_FILTERS = [
  'dns_check',
  'file_hashsum',
  'get_uid',
  'http_query',
  'is_bin_file',
  'is_empty',
  'is_text_file',
  'list_files',
  'which',
] as const;
export type MachineFilter = (typeof MACHINE_FILTERS)[number];

/** All that a template can reach. */
export interface TemplateContext {
  /** `grains`, `pillar`, `opts`, `saltenv`, `sls`, `tpldir` and the caller's own. */
  readonly variables: ReadonlyMap<string, Value>;
  readonly functions: TemplateFunctions;
  askMachine(filter: MachineFilter, callArguments: CallArguments): Promise<Value>;
  /** The text of a file of the tree, for `include` and `import`. Nothing if there is none. */
  load(path: string): Promise<string | undefined>;
  /** The folders of the tree, where it is on a disk. */
  readonly roots?: readonly string[] | undefined;
  /** Salt's `jinja_env` or `jinja_sls_env`: `trim_blocks`, `lstrip_blocks` and so on. */
  readonly jinjaOptions?: Dict | undefined;
  /** For a template that prints data from elsewhere. */
  readonly insulation?: Insulation | undefined;
  /** For a template of the pillar source `stack`, which has further globals: the stack's configuration file. */
  readonly stackFile?: string | undefined;
}

/** One stage of a pipeline such as `jinja|yaml|gpg`. `argline` is what follows its name in the shebang. */
export type Renderer = (
  input: Value,
  stage: { readonly path: string; readonly argline: string; readonly context: TemplateContext },
) => Value | Promise<Value>;

export interface PipelineOptions {
  /** For a file without a shebang, such as `jinja|yaml`. */
  readonly defaultPipeline: string;
  /** The same object for all the files of one run, which may then extend each other's stateconf settings. */
  readonly run?: object;
  /** Stages beside the core ones. */
  readonly renderers?: Pick<ReadonlyMap<string, Renderer>, 'get' | 'has' | 'keys'> | undefined;
  /** Is awaited before a stage that is not among them is refused. */
  readonly borrow?: ((renderer: string) => Promise<void> | undefined) | undefined;
  readonly whyMissing?: ((renderer: string) => string | undefined) | undefined;
  readonly isAllowed?: ((renderer: string) => boolean) | undefined;
}
