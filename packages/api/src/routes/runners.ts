import { authoriseCall } from '@muster/access';
import { splitWords } from '@muster/host';
import { MusterError, readWords, str, t } from '@muster/values';
import { checkEnabled, isOffered } from '../commands/enabled.ts';
import { idempotencyOf, onTheWire, repeatable } from '../commands/idempotency.ts';
import { chunksOf } from '../commands/lowstate.ts';
import { orText } from '../commands/text.ts';
import { hasRunnerDryRun } from '../dry-run.ts';
import { type Route, route } from '../http/route.ts';

/** They print as they go, so the command runs them, and not the master. */
const ONLY_IN_SALT_RUN = ['jobs.follow', 'state.event'];

const commandLine = {
  fun: t.text.about('The runner.'),
  args: t.text.default('').about('Its arguments, as they would be typed after `salt-run`.'),
  test: orText(t.boolean).default(false).about('Add `test=True`. Only the orchestration runners take it.'),
};

export const runnerRoutes: Route[] = [
  route(
    { method: 'GET', path: '/muster/runners', summary: 'Give the manual of each runner that can be started here.' },
    async ({ parts }, { caller }) => {
      // Unlike the built-in ones, their names say something about the site.
      const custom = [...(await parts.master.call('runners.custom', {}))]
        .map(([name, summary]) => [str(name), str(summary)] as const)
        .filter(([name]) => caller.rights.mayAtAll('runner', name));
      const canStart = (name: string): boolean => isOffered(parts, 'runner', name) && !ONLY_IN_SALT_RUN.includes(name);
      return new Map([...parts.runners.manual, ...custom].filter(([name]) => canStart(name)));
    },
  ),
  repeatable(
    route(
      { method: 'POST', path: '/muster/runners', summary: 'Start a runner from a command line.', body: commandLine },
      async ({ parts, body, request, reply, signal }, { caller }) => {
        checkEnabled(parts, 'runner_async', 'runner');
        const { fun, args, test } = t.record(commandLine).read(chunksOf(body)[0]);
        if (test && !hasRunnerDryRun(fun)) throw new MusterError('INVALID_VALUE', `${fun} has no dry run`);
        const words = [...splitWords(args), ...(test ? ['test=True'] : [])];
        const call = { fun, arg: readWords(words), words };
        authoriseCall(caller, 'runner', call);
        if (ONLY_IN_SALT_RUN.includes(fun))
          throw new MusterError('NOT_SUPPORTED', `${fun} prints as it goes, so it runs only in the command salt-run`);
        const { user, owner, origin } = caller;
        const once = onTheWire(idempotencyOf(request, ['runner', fun, words])(0), true);
        const { jid } = await parts.master.start(
          'runners.run',
          { call, user, owner, origin, async: true, ...once },
          signal,
        );
        reply.code(202);
        return { jid };
      },
    ),
  ),
];
