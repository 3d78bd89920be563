import {
  complaintOf,
  describeToolRoute,
  type Environment,
  ExecutionError,
  guardedUrl,
  type Host,
  httpVariables,
  isHttp,
  proxyPolicy,
  publicAddress,
  type StartTool,
  sshVariables,
  type ToolResult,
  tryQuery,
  tryTool,
  withScratch,
} from '@muster/host';
import {
  blankable,
  type MinionRuntime,
  type Observer,
  oneOrMore,
  proxyArgument,
  readSource,
  windowsOnly,
} from '@muster/runtime';
import { decodeAs, encodingName, type InferFields, t } from '@muster/values';

export const userParameters = {
  user: t.text.optional(),
  password: windowsOnly.secret(),
  output_encoding: blankable(encodingName).about("The encoding of git's output, if that is not UTF-8."),
};

export const accessParameters = {
  identity: oneOrMore.default([]).about('Private SSH keys, on the minion or as salt:// sources.'),
  https_user: t.text.optional(),
  https_pass: t.text.secret().optional(),
  proxy: proxyArgument,
};

export type Access = Partial<InferFields<typeof accessParameters>> & {
  readonly user?: string | undefined;
  readonly saltenv?: string | undefined;
  readonly output_encoding?: string | undefined;
  /** Options that go before git's command. */
  readonly git_opts?: readonly string[];
};

const ENVIRONMENT: Environment = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_EDITOR: ':',
  // Without optional locks, looking at a work tree does not rewrite its index.
  GIT_OPTIONAL_LOCKS: '0',
  // A hook of another repository that runs salt-call has these set, and git would work on that repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
  GIT_QUARANTINE_PATH: undefined,
};

/** git in one folder, as one user, for commands that change nothing. */
export class GitReader {
  readonly #query: StartTool = (argv, options) => tryQuery(this.runtime, argv, options);

  constructor(
    private readonly runtime: Observer,
    readonly cwd: string,
    protected readonly access: Access,
  ) {}

  in(cwd: string): GitReader {
    return new GitReader(this.runtime, cwd, this.access);
  }

  /** The same git for a step, which may change things. */
  writer(acting: MinionRuntime): Git {
    return new Git(acting, this.cwd, this.access);
  }

  /** Any exit status is a result. */
  tryRead(args: readonly string[]): Promise<ToolResult> {
    return this.attempt(this.#query, args);
  }

  async read(...args: string[]): Promise<string> {
    return (await this.complete(this.#query, args)).stdout.trimEnd();
  }

  /** For a question to another repository. */
  async readFrom(address: string, args: readonly string[]): Promise<string> {
    return (await this.complete(this.#query, args, address)).stdout.trimEnd();
  }

  /** For a question to which git answers no with status 1. Any other failure, such as a refusal, is no answer. */
  async ask(...args: string[]): Promise<string | undefined> {
    const result = await this.tryRead(args);
    if (result.retcode === 0) return result.stdout.trimEnd();
    if (result.retcode === 1) return undefined;
    throw new ExecutionError(`git ${args[0]} failed: ${complaintOf(result)}`);
  }

  protected attempt(start: StartTool, args: readonly string[], env: Record<string, string> = {}): Promise<ToolResult> {
    const { user, proxy, git_opts = [], output_encoding: encoding } = this.access;
    const decode = encoding ? (output: Buffer) => decodeAs(output, encoding, 'replace') : undefined;
    const options = { cwd: this.cwd, user: user || undefined, proxy, decode, env: { ...ENVIRONMENT, ...env } };
    return start(['git', ...git_opts, ...args], options);
  }

  /** Throws unless the command succeeds. */
  protected async complete(start: StartTool, args: readonly string[], address?: string): Promise<ToolResult> {
    const result = await (address === undefined
      ? this.attempt(start, args)
      : this.#withIdentities(start === this.#query, (env) =>
          this.attempt(start, args, { ...env, ...this.#httpVariables(guardedUrl(this.runtime, address)) }),
        ));
    if (result.retcode === 0) return result;
    const route = address && isHttp(address) ? ` ${await this.#route(address)}` : '';
    const place = address ? ` of ${publicAddress(address)}${route}` : '';
    throw new ExecutionError(`git ${args[0]}${place} failed: ${complaintOf(result)}`);
  }

  async #route(address: string): Promise<string> {
    const { proxy } = this.access;
    const configured = proxyPolicy(this.runtime, proxy)
      ? undefined
      : await this.ask('config', '--get-urlmatch', 'http.proxy', publicAddress(address));
    return configured
      ? `through the proxy ${configured.replace(/[^/]*@/, '')} (set by git's http.proxy)`
      : describeToolRoute(this.runtime, new URL(address), 'git', proxy);
  }

  #httpVariables(address: string): Record<string, string> {
    const { https_user: user, https_pass: password, proxy } = this.access;
    if (password && isHttp(address) && new URL(address).protocol !== 'https:')
      throw new ExecutionError('https_pass needs an https:// repository');
    return httpVariables(this.runtime, address, { user, password, proxy });
  }

  #withIdentities(isQuery: boolean, work: (env: Record<string, string>) => Promise<ToolResult>): Promise<ToolResult> {
    const { user, saltenv } = this.access;
    const identity = this.access.identity?.filter(Boolean) ?? [];
    if (identity.length === 0) return work({});
    return withScratch(user || this.runtime.runas, async (write) => {
      const files: string[] = [];
      for (const [position, source] of identity.entries()) {
        const key = source.startsWith('salt://') ? await readSource(this.runtime, source, saltenv) : null;
        if (key === undefined) throw new ExecutionError(`there is no identity ${source}`);
        files.push(key ? write(`key${position}`, key) : source);
      }
      // A query must not add a new server's key to the user's known_hosts.
      return work(sshVariables(files, isQuery ? write('known_hosts', '') : undefined));
    });
  }
}

/** git for any command. */
export class Git extends GitReader {
  readonly #run: StartTool = (argv, options) => tryTool(this.acting, argv, options);

  constructor(
    private readonly acting: MinionRuntime,
    cwd: string,
    access: Access,
  ) {
    super(acting, cwd, access);
  }

  get host(): Host {
    return this.acting.host;
  }

  override in(cwd: string): Git {
    return new Git(this.acting, cwd, this.access);
  }

  /** Any exit status is a result. */
  try(args: readonly string[]): Promise<ToolResult> {
    return this.attempt(this.#run, args);
  }

  /** For a command that must succeed. One that talks to another repository names its `address`. */
  succeed(args: readonly string[], address?: string): Promise<ToolResult> {
    return this.complete(this.#run, args, address);
  }

  async run(...args: string[]): Promise<string> {
    return (await this.succeed(args)).stdout.trimEnd();
  }

  async reach(address: string, args: readonly string[]): Promise<string> {
    return (await this.succeed(args, address)).stdout.trimEnd();
  }
}
