import { type InferFields, t } from '@muster/values';
import type { MinionRuntime } from '../../context.ts';
import { ExecutionError } from '../../errors.ts';
import { readSource } from '../../functions/sources.ts';
import { withScratch } from '../../host/scratch.ts';
import { complaintOf, type ToolResult, tryTool } from '../../host/tool.ts';
import { describeToolRoute, guardedUrl, proxyPolicy } from '../../net/proxy.ts';
import { oneOrMore, proxyArgument, unused } from '../../parameters.ts';
import { httpVariables, isHttp, publicAddress, sshVariables } from './transport.ts';

export const userParameters = { user: t.text.optional(), password: unused.secret(), output_encoding: unused };

export const accessParameters = {
  identity: oneOrMore.default([]).about('Private SSH keys, on the minion or as salt:// sources.'),
  https_user: t.text.optional(),
  https_pass: t.text.secret().optional(),
  proxy: proxyArgument,
};

export type Access = Partial<InferFields<typeof accessParameters>> & {
  readonly user?: string | undefined;
  readonly saltenv?: string | undefined;
};

/** git in one folder, as one user. */
export class Git {
  constructor(
    private readonly runtime: MinionRuntime,
    readonly cwd: string,
    private readonly access: Access,
  ) {}

  in(cwd: string): Git {
    return new Git(this.runtime, cwd, this.access);
  }

  try(args: readonly string[], env: Record<string, string> = {}): Promise<ToolResult> {
    const { user, proxy } = this.access;
    // Without optional locks, looking at a work tree does not rewrite its index.
    const always = { GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' };
    return tryTool(this.runtime, ['git', ...args], { cwd: this.cwd, user, proxy, env: { ...always, ...env } });
  }

  async run(...args: string[]): Promise<string> {
    const result = await this.try(args);
    if (result.retcode !== 0) throw new ExecutionError(`git ${args[0]} failed: ${complaintOf(result)}`);
    return result.stdout.trimEnd();
  }

  /** For a question to which git answers no by failing. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { retcode, stdout } = await this.try(args);
    return retcode === 0 ? stdout.trimEnd() : undefined;
  }

  /** For a command that talks to the repository at `address`. */
  async reach(address: string, args: readonly string[]): Promise<string> {
    const result = await this.#withIdentities((env) =>
      this.try(args, { ...env, ...this.#httpVariables(guardedUrl(this.runtime, address)) }),
    );
    if (result.retcode === 0) return result.stdout.trimEnd();
    const route = isHttp(address) ? ` ${await this.#route(address)}` : '';
    throw new ExecutionError(`git ${args[0]} of ${publicAddress(address)}${route} failed: ${complaintOf(result)}`);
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

  #withIdentities(work: (env: Record<string, string>) => Promise<ToolResult>): Promise<ToolResult> {
    const { identity = [], user, saltenv } = this.access;
    if (identity.length === 0) return work({});
    return withScratch(user ?? this.runtime.runas, async (write) => {
      const files: string[] = [];
      for (const [position, source] of identity.entries()) {
        const key = source.startsWith('salt://') ? await readSource(this.runtime, source, saltenv) : null;
        if (key === undefined) throw new ExecutionError(`there is no identity ${source}`);
        files.push(key ? write(`key${position}`, key) : source);
      }
      return work(sshVariables(files));
    });
  }
}
