import { type Host, logCommand, type OutputStream } from '@muster/host';
import { type FunctionContext, refuseBarredCommand, renderText } from '@muster/runtime';
import { str } from '@muster/values';
import { conclude, type Outcome } from './outcome.ts';
import type { Command, CommandSettings } from './parameters.ts';
import { type Account, accountFor, argvFor, launchFor, liveStreams, streamsFor } from './prepare.ts';

interface Extras {
  readonly account?: Account;
  /** The user's own command, if the one to run is wrapped around it. */
  readonly inner?: Command;
  readonly runner?: { run: Host['runProcess'] } | undefined;
  /** The streams that the function returns, which those who follow its job see as they come. */
  readonly shown?: readonly OutputStream[];
}

/** Runs a command as the settings say, and passes its status on to the job. */
export async function execute(
  command: Command,
  settings: CommandSettings,
  context: FunctionContext,
  { account, inner, runner = { run: context.host.runProcess }, shown = [] }: Extras = {},
): Promise<Outcome> {
  const { template, keywords } = settings;
  // Trees pass arguments that Salt ignores. One such as `user=` deserves a word, since the command then runs as root.
  const ignored = [...keywords.keys()].map((name) => str(name)).filter((name) => !name.startsWith('__'));
  if (ignored.length > 0) context.log.warn(`Ignoring arguments that commands do not take: ${ignored.join(', ')}`);

  const render = async (text: string): Promise<string> =>
    template ? renderText(context, { text, engine: template, saltenv: settings.saltenv }) : text;
  const text = typeof command === 'string' ? await render(command) : await Promise.all(command.map(render));
  refuseBarredCommand(
    context.tables,
    inner === undefined ? text : template ? await render([inner].flat().join(' ')) : inner,
  );
  const launch = await launchFor(
    argvFor(text, settings, context),
    settings,
    account ?? (await accountFor({ ...settings, runas: settings.runas ?? context.runas })),
  );
  if (settings.output_loglevel !== 'quiet') logCommand(context, text, launch.cwd, settings.runas ?? context.runas);
  if (settings.bg) return { pid: await context.host.startProcess(launch), retcode: null, stdout: '', stderr: '' };
  const live = context.job && context.services.events.openOutput(liveStreams(shown, settings));
  const result = await runner.run({ ...launch, ...streamsFor(settings), onOutput: live?.write });
  live?.end();
  return conclude(result, settings, context);
}
