import {
  complaintOf,
  ExecutionError,
  lookThrough,
  type StartTool,
  type ToolResult,
  tryQuery,
  tryTool,
  when,
} from '@muster/host';
import { defineState, flag, planSteps, type State, withoutTool } from '@muster/runtime';
import { blocked, type StepResult, unchanged } from '@muster/states';
import { compareText, t } from '@muster/values';
import { additionalOptions, transfer, transferParameters, withSettings } from './transfer.ts';

/** Unlike the plain listing, this one also names files whose mode or owner alone is changed. */
const ITEMIZED = '--out-format=item %i:%n%L';

type Changes = { copied: string; deleted: string };

function changesOf({ stdout }: ToolResult): Changes | undefined {
  const items = [...stdout.matchAll(/^item ([^:]+):(.*)$/gm)].filter(([, how = '']) => !/^[.h]\w +$/.test(how));
  const names = (isDeleted: boolean): string =>
    items
      .filter(([, how]) => how?.startsWith('*deleting') === isDeleted)
      .map(([, , name = '']) => name)
      .sort(compareText)
      .join('\n') || 'N/A';
  return items.length > 0 ? { copied: names(false), deleted: names(true) } : undefined;
}

/** With them, rsync would not say what it changes. */
function withoutQuiet(options: readonly string[] = []): string[] {
  return options
    .map((option) => (/^-[a-zA-Z]+$/.test(option) ? option.replaceAll('q', '') : option))
    .filter((option) => option !== '-' && option !== '--quiet');
}

export function rsyncStates(): State[] {
  return [
    defineState({
      name: 'rsync.synchronized',
      summary:
        'Make sure that a folder holds what the source does. A source without a final slash is copied as a folder.',
      params: {
        name: t.text,
        source: t.text.about('As rsync takes it, or on the file server.'),
        ...transferParameters,
        prepare: flag.default(false).about('Creates the destination if it is missing.'),
        additional_opts: additionalOptions,
      },
      async plan(given, context) {
        const args = withSettings(context, { ...given, additional_opts: withoutQuiet(given.additional_opts) });
        const { name, source, prepare } = args;
        const isMissing = !lookThrough(name);
        if (isMissing && !prepare && !args.force)
          return blocked(`There is no folder ${name}. With prepare, it is made`);
        const lacking = withoutTool(context, 'rsync');
        if (lacking) return lacking;
        const isMade = isMissing && prepare;
        const ends = { source, destination: isMade ? `${name}/` : name, saltenv: context.saltenv };
        const run = (start: StartTool, isTrial: boolean) =>
          transfer(context, start, ends, args, [ITEMIZED, ...when(isTrial, '--dry-run')]);
        const trial = await run((argv, options) => tryQuery(context, argv, options), true);
        // An earlier state may yet make the source.
        if (trial.retcode !== 0) return blocked(complaintOf(trial));
        if (!/^total size is /m.test(trial.stdout)) throw new ExecutionError("rsync's listing cannot be read");
        const changes = changesOf(trial) ?? (isMade ? { copied: './', deleted: 'N/A' } : undefined);
        if (!changes) return unchanged(`${name} is up to date`);
        return planSteps(name, [
          {
            verb: `synchronized with ${source}`,
            changes,
            async apply(acting): Promise<StepResult> {
              if (args.dryrun)
                return {
                  result: null,
                  comment: `With dryrun, nothing is done. Copied would be:\n${changes.copied}\nDeleted would be:\n${changes.deleted}`,
                };
              if (isMade) acting.host.makeFolders(name);
              const result = await run((argv, options) => tryTool(acting, argv, options), false);
              if (result.retcode !== 0)
                return { result: false, comment: complaintOf(result), changes: changesOf(result) };
              return { changes: changesOf(result) ?? (isMade ? changes : {}) };
            },
          },
        ]);
      },
    }),
  ];
}
