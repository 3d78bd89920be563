import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { findUser, splitWords, type ToolResult } from '@muster/host';
import { defineFunction, type ExecutionFunction, type MinionRuntime, moot } from '@muster/runtime';
import { type Fields, type InferFields, isList, type Plain, type Schema, str, t } from '@muster/values';
import { type Access, Git, userParameters } from '../program.ts';

export const cwd: Schema<string> = t.text
  .refined('a path', (path) => path || undefined)
  .about("The repository on the minion. A relative path starts at the user's home.");
export const rev: Schema<string> = t.text.refined('a revision', (text) => (text.startsWith('-') ? undefined : text));

export const opts: Schema<string[]> = t
  .custom('options for git', (value) => {
    const words = isList(value) ? value.map((word) => str(word)) : splitWords(str(value));
    // A final -- would turn the revision that follows into a path.
    return words.at(-1) === '--' && !isList(value) ? words.slice(0, -1) : words;
  })
  .default([]);

const { user, password, output_encoding } = userParameters;

// Salt's functions take these groups in several orders.
export const passed = { opts, git_opts: opts.about("Options that go before git's command.") };
export const account = { user, password };
export const reporting = { ignore_retcode: moot('It changes only what Salt logs.'), output_encoding };
export const local = { ...account, ...reporting };

export async function fromHome(path: string, user: string | undefined): Promise<string> {
  return isAbsolute(path) ? path : join((user && (await findUser(user))?.home) || homedir(), path);
}

export async function open(runtime: MinionRuntime, args: Access & { readonly cwd?: string | undefined }): Promise<Git> {
  return new Git(runtime, await fromHome(args.cwd ?? '/', args.user), args);
}

export function linesOf(text: string): string[] {
  return text.split('\n').filter(Boolean);
}

/** The words that were given. */
export function given(...words: (string | undefined)[]): string[] {
  return words.filter((word): word is string => Boolean(word));
}

/** For the commands that report on standard error. */
export function allOutput({ stdout, stderr }: ToolResult): string {
  return (stderr + stdout).trimEnd();
}

interface Command<P extends Fields, O extends Fields> {
  readonly name: string;
  readonly summary: string;
  /** What follows the repository in a typical call. */
  readonly example?: string;
  /** Those after `cwd`. */
  readonly params: P;
  readonly options?: O;
  run(git: Git, args: InferFields<P> & InferFields<O>): Promise<Plain>;
}

/** A function whose first argument is the repository. */
export function inRepository<P extends Fields, O extends Fields = Record<never, never>>(
  command: Command<P, O>,
): ExecutionFunction {
  return defineFunction({
    name: command.name,
    summary: command.summary,
    example: `/srv/app ${command.example ?? ''}`.trimEnd(),
    params: { cwd, ...(command.params as Fields) },
    options: command.options,
    run: async (bound, context) =>
      command.run(await open(context, bound as Access), bound as unknown as InferFields<P> & InferFields<O>),
  });
}
