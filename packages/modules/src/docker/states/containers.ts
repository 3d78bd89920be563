import { defineState, flag, planSteps, routine, type State, seconds, texts } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { conditionOf, findContainer, nameOf, remove, stop } from '../containers.ts';
import { definitionOf } from '../definition.ts';
import { withEngine } from '../engine.ts';
import { obstacle, oneOffParameters, runOnce } from '../one-off.ts';
import { forget } from '../records.ts';
import { missingNetworks } from './running.ts';

export function containerStates(): State[] {
  return [
    defineState({
      name: 'docker_container.run',
      summary: 'Run a container to its end, each time. Limit that with creates, unless or onchanges.',
      params: {
        name: t.text,
        image: t.text,
        failhard: flag.default(true).about('Fails if its exit status is not 0.'),
        ...oneOffParameters,
      },
      plan(args, context) {
        const definition = definitionOf(args);
        return withEngine(
          context,
          async (engine) => {
            const refusal = obstacle(await findContainer(engine, args.name), args);
            if (refusal) return failed(refusal);
            return (
              (await missingNetworks(engine, definition)) ??
              routine(
                planSteps(`The container ${args.name}`, [
                  {
                    verb: args.bg ? 'run in the background' : 'run',
                    changes: { Name: args.name },
                    async apply(acting) {
                      const changes = await runOnce(engine.actingFor(acting), args);
                      if (args.bg) return { changes };
                      const comment = `The container ${args.name} ended with status ${changes.ExitCode}`;
                      return { changes, comment, result: changes.ExitCode === 0 || !args.failhard };
                    },
                  },
                ]),
              )
            );
          },
          args.client_timeout,
        );
      },
    }),
    defineState({
      name: 'docker_container.stopped',
      summary: 'Make sure that containers do not run.',
      params: {
        name: t.text.optional(),
        containers: texts.optional().about('In place of the name.'),
        shutdown_timeout: seconds.optional(),
        unpause: flag.default(false).about('Also stops a container that is paused.'),
        error_on_absent: flag.default(true),
      },
      plan: ({ name = '', containers = [name], shutdown_timeout, unpause, error_on_absent }, context) =>
        withEngine(context, async (engine) => {
          const found = await Promise.all(containers.map((each) => findContainer(engine, each)));
          const absent = containers.filter((_, index) => !found[index]);
          if (error_on_absent && absent.length > 0) return failed(`There is no container ${absent.join(', ')}`);
          const active = found.filter((each) => each !== undefined).filter((each) => conditionOf(each) !== 'stopped');
          const paused = active.filter(({ State }) => State.Paused).map(nameOf);
          if (!unpause && paused.length > 0)
            return failed(`${paused.join(', ')} is paused. With unpause, it is stopped`);
          return planSteps(
            active.map(nameOf).join(', '),
            active.map((container) => ({
              verb: 'stopped',
              changes: {
                [nameOf(container)]: { result: true, state: { old: conditionOf(container), new: 'stopped' } },
              },
              apply: (acting) => stop(engine.actingFor(acting), container, shutdown_timeout),
            })),
            `Not running: ${containers.join(', ')}`,
          );
        }),
    }),
    defineState({
      name: 'docker_container.absent',
      summary: 'Make sure that a container does not exist. Its volumes stay.',
      params: { name: t.text, force: flag.default(false).about('Also removes one that runs.') },
      plan: ({ name, force }, context) =>
        withEngine(context, async (engine) => {
          const found = await findContainer(engine, name);
          if (!found) return unchanged(`There is no container ${name}`);
          if (conditionOf(found) !== 'stopped' && !force)
            return failed(`The container ${name} is running. With force, it is removed`);
          return planSteps(`The container ${name}`, [
            {
              verb: 'removed',
              changes: { removed: [found.Id] },
              async apply(acting) {
                await remove(engine.actingFor(acting), found.Id, { force });
                await forget(acting, `container ${name}`);
              },
            },
          ]);
        }),
    }),
  ];
}
