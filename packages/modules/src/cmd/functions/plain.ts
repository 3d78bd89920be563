import { isAbsolute } from 'node:path';
import type { Logger } from '@muster/config';
import {
  type Environment,
  logCommand,
  type OutputStream,
  type ProcessResult,
  type SupervisedCommand,
} from '@muster/host';
import type { FunctionCall } from '@muster/protocol';
import type { CallResult, MinionRuntime } from '@muster/runtime';
import { ArgumentError, bindArguments, callArguments, toValue } from '@muster/values';
import { conclude } from './outcome.ts';
import { type Command, type CommandSettings, command, commandSignature } from './parameters.ts';
import { environmentFor, homeFolders, liveStreams, shellFor, streamsFor } from './prepare.ts';
import { VARIANTS, type Variant } from './variants.ts';

/** With these a command takes more than a supervisor does, or code that a daemon should not load. */
const ELABORATE = ['template', 'runas', 'group', 'bg', 'raise_err', 'output_encoding'] as const;

/**
 * A job's call of `cmd.run` or one of its kin, in two halves that a daemon can do itself: what to start, and what to
 * make of the result. It looks at no path that the caller names, since a dead mount would hang the daemon.
 */
export class PlainCommand {
  private constructor(
    private readonly variant: Variant,
    private readonly settings: CommandSettings & { readonly cmd: Command },
  ) {}

  /** Nothing for another function, or for wrong arguments, of which the function itself tells. */
  static of({ fun, arg, words }: FunctionCall): PlainCommand | undefined {
    const variant = VARIANTS.find(({ name }) => name === fun);
    if (!variant) return undefined;
    try {
      const bound = bindArguments(commandSignature({ cmd: command }, variant.order), callArguments(arg, words));
      return new PlainCommand(variant, { ...bound, ...variant.adjust?.(bound) });
    } catch (error) {
      if (error instanceof ArgumentError) return undefined;
      throw error;
    }
  }

  get liveStreams(): readonly OutputStream[] {
    return liveStreams(this.variant.shown, this.settings);
  }

  /** Whether it is only a line for a shell, which needs nothing else of the minion. Node reports a refusal. */
  canBeSupervised({ tables: { restrictions } }: Pick<MinionRuntime, 'tables'>): boolean {
    const { settings } = this;
    const { cmd, python_shell = true, umask, keywords, cwd, shell, env, prepend_path } = settings;
    return (
      typeof cmd === 'string' &&
      python_shell &&
      umask === undefined &&
      keywords.size === 0 &&
      !ELABORATE.some((name) => settings[name]) &&
      [cwd, shell].every((path) => !path || isAbsolute(path)) &&
      ![cmd, cwd, shell, prepend_path, ...Object.values(env ?? {})].some((text) => text?.includes('\0')) &&
      restrictions?.barringFunction(this.variant.name) === undefined &&
      restrictions?.barringCommand(cmd) === undefined
    );
  }

  /** Only if it `canBeSupervised`. */
  launch(inherited: Environment, log: Logger): SupervisedCommand {
    const { settings } = this;
    const folders = settings.cwd ? [settings.cwd] : homeFolders();
    if (settings.output_loglevel !== 'quiet') logCommand({ log }, settings.cmd, folders[0], undefined);
    return {
      argv: [settings.shell ?? shellFor({}), '-c', String(settings.cmd)],
      env: environmentFor(settings, settings.clean_env ? {} : inherited),
      folders,
      ...streamsFor(settings),
    };
  }

  conclude(result: ProcessResult, log: Logger): CallResult {
    let retcode = 0;
    const setRetcode = (code: number): void => {
      retcode = code;
    };
    const value = toValue(this.variant.pick(conclude(result, this.settings, { log, setRetcode })));
    return { return: value, retcode, success: retcode === 0 };
  }
}
