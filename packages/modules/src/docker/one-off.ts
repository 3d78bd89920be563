// A container that is run for its result.
import { ExecutionError } from '@muster/host';
import { flag } from '@muster/runtime';
import type { InferFields } from '@muster/values';
import { type Container, conditionOf, create, findContainer, inspect, nameOf, remove, signal } from './containers.ts';
import { definitionOf, definitionParameters } from './definition.ts';
import { type ActingEngine, type JsonObject, route } from './engine.ts';
import { ensureImage } from './images.ts';
import { logsOf } from './output.ts';
import { replace } from './replacement.ts';
import { timer } from './reports.ts';

export const oneOffParameters = {
  ...definitionParameters,
  bg: flag.default(false).about('Does not wait for it to end.'),
  replace: flag.default(false).about('Removes a container of that name.'),
  force: flag.default(false).about('With replace, also one that runs.'),
};

type OneOff = InferFields<typeof oneOffParameters> & { readonly image: string; readonly name: string | undefined };

/** Why the container that has the name cannot give way, if so. */
export function obstacle(old: Container | undefined, args: OneOff): string | undefined {
  if (old && conditionOf(old) !== 'stopped' && !(args.replace && args.force))
    return `The container ${args.name} is running. With replace and force, it is removed`;
  return old && !args.replace ? `The container ${args.name} exists. With replace, it is removed` : undefined;
}

export async function runOnce(engine: ActingEngine, args: OneOff): Promise<JsonObject> {
  const { name, image, bg } = args;
  const asked = definitionOf(args);
  // The engine would remove it before its status and output have been read.
  const removesAfter = !bg && asked.HostConfig.AutoRemove === true;
  const definition = removesAfter ? { ...asked, HostConfig: { ...asked.HostConfig, AutoRemove: false } } : asked;
  const old = name ? await findContainer(engine, name) : undefined;
  const refusal = obstacle(old, args);
  if (refusal) throw new ExecutionError(refusal);
  await ensureImage(engine, image);
  const elapsed = timer();
  const created = old
    ? await replace(engine, old, { image, definition, start: false, timeout: 0 })
    : await create(engine, image, name, definition);
  const container = await inspect(engine, created.Id);
  const report = { ...created, Name: nameOf(container), Replaces: old && [old.Id] };
  try {
    await signal(engine, created.Id, 'start');
    if (bg) return { ...report, Time_Elapsed: elapsed() };
    const { StatusCode } = await engine.post(route`/containers/${created.Id}/wait`, { patience: Infinity });
    if (typeof StatusCode !== 'number') throw new ExecutionError('The container engine gave no exit status');
    const hasLog = (container.HostConfig.LogConfig as JsonObject | undefined)?.Type !== 'none';
    return {
      ...report,
      Time_Elapsed: elapsed(),
      Logs: hasLog ? await logsOf(engine, container) : '',
      ExitCode: StatusCode,
    };
  } finally {
    if (removesAfter) await remove(engine, created.Id, { force: true, v: true });
  }
}
