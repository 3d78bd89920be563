import { defineState, flag, type NamedStep, planSteps, type State, unused } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { type Engine, type JsonObject, withEngine } from '../engine.ts';
import { spelling } from '../records.ts';
import { guarded } from '../reports.ts';
import { createVolume, volumeParameters, volumePath } from '../volumes.ts';

/** Podman also takes the start of a name, so the list is asked. */
async function findVolume(engine: Engine, name: string): Promise<JsonObject | undefined> {
  const { Volumes } = await engine.get<{ Volumes: JsonObject[] | null }>('/volumes');
  return Volumes?.find(({ Name }) => Name === name);
}

function removal(engine: Engine, name: string): NamedStep {
  return {
    verb: 'removed',
    changes: { removed: true },
    apply: (acting) => engine.actingFor(acting).delete(volumePath(name)),
  };
}

export function volumeStates(): State[] {
  return [
    defineState({
      name: 'docker_volume.present',
      summary: 'Make sure that a volume exists.',
      params: {
        ...volumeParameters,
        force: flag.default(false).about('Replaces a volume that has another driver, and loses its data.'),
      },
      plan: ({ name, driver, driver_opts, force }, context) =>
        withEngine(context, async (engine) => {
          const found = await findVolume(engine, name);
          if (found && (!driver || found.Driver === driver)) {
            const differs = driver_opts && spelling(driver_opts) !== spelling(found.Options);
            const warnings = differs
              ? [`The volume ${name} has other driver_opts, which only a new volume can get`]
              : undefined;
            return { ...unchanged(`The volume ${name} exists`), warnings };
          }
          if (found && !force)
            return failed(
              `The volume ${name} has the driver ${found.Driver}. With force, it is replaced, and its data lost`,
            );
          return planSteps(`The volume ${name}`, [
            found && removal(engine, name),
            {
              verb: 'created',
              changes: { created: { Name: name, Driver: driver ?? 'local' } },
              apply: async (acting) => ({
                changes: guarded(acting, {
                  created: await createVolume(engine.actingFor(acting), name, driver, driver_opts),
                }),
              }),
            },
          ]);
        }),
    }),
    defineState({
      name: 'docker_volume.absent',
      summary: 'Make sure that a volume does not exist. One that a container uses is not removed.',
      params: { name: t.text, driver: unused },
      plan: ({ name }, context) =>
        withEngine(context, async (engine) =>
          planSteps(
            `The volume ${name}`,
            [(await findVolume(engine, name)) && removal(engine, name)],
            `There is no volume ${name}`,
          ),
        ),
    }),
  ];
}
