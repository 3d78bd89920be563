import { ExecutionError } from '@muster/host';
import { type ExecutionFunction, flag, seconds } from '@muster/runtime';
import { t } from '@muster/values';
import {
  type Condition,
  type Container,
  conditionOf,
  create,
  findContainer,
  inspect,
  nameOf,
  remove,
  signal,
  stop,
} from '../containers.ts';
import { definitionOf, definitionParameters } from '../definition.ts';
import { type ActingEngine, type JsonObject, route } from '../engine.ts';
import { ensureImage } from '../images.ts';
import { oneOffParameters, runOnce } from '../one-off.ts';
import { forget } from '../records.ts';
import { timer } from '../reports.ts';
import { dockerFunction, named } from './define.ts';

const off = flag.default(false);

async function conditionNow(engine: ActingEngine, { Id }: Container): Promise<Condition | null> {
  const found = await findContainer(engine, Id);
  return found ? conditionOf(found) : null;
}

/** Brings a container from one of the conditions `from` into the condition `to`, and reports as Salt does. */
async function transition(
  engine: ActingEngine,
  name: string,
  [from, to]: readonly [readonly Condition[], Condition],
  act: (container: Container) => Promise<unknown>,
): Promise<JsonObject> {
  const container = await inspect(engine, name);
  const old = conditionOf(container);
  if (!from.includes(old))
    return { result: false, state: { old, new: old }, comment: `The container ${name} is ${old}` };
  await act(container);
  const now = await conditionNow(engine, container);
  return { result: (now ?? 'stopped') === to, state: { old, new: now } };
}

function simple(name: string, summary: string, verb: string, from: Condition[], to: Condition): ExecutionFunction {
  return dockerFunction(name, summary, named, (engine, args) =>
    transition(engine, args.name, [from, to], ({ Id }) => signal(engine, Id, verb)),
  );
}

export function containerFunctions(): ExecutionFunction[] {
  const { skip_translate, ignore_collisions, validate_ip_addrs, client_timeout, networks, ...settings } =
    definitionParameters;
  const reading = { skip_translate, ignore_collisions, validate_ip_addrs, client_timeout };
  const { bg, replace, force } = oneOffParameters;
  const from = { image: t.text, name: t.text.optional() };
  return [
    simple('start', 'Start a container.', 'start', ['stopped'], 'running'),
    simple('kill', "Kill a container's processes.", 'kill', ['running', 'paused'], 'stopped'),
    ...['pause', 'freeze'].map((name) =>
      simple(name, "Suspend a container's processes.", 'pause', ['running'], 'paused'),
    ),
    ...['unpause', 'unfreeze'].map((name) =>
      simple(name, 'Let a paused container go on.', 'unpause', ['paused'], 'running'),
    ),
    dockerFunction(
      'stop',
      'Stop a container, and kill it if that takes longer than the timeout.',
      { ...named, params: { name: t.text, timeout: seconds.optional() }, options: { unpause: off } },
      (engine, { name, timeout, unpause }) =>
        transition(engine, name, [unpause ? ['running', 'paused'] : ['running'], 'stopped'], (container) =>
          stop(engine, container, timeout),
        ),
    ),
    dockerFunction(
      'restart',
      'Stop a container and start it again.',
      { ...named, params: { name: t.text, timeout: seconds.default(10) } },
      async (engine, { name, timeout }) => {
        const report = await transition(engine, name, [['running', 'paused', 'stopped'], 'running'], ({ Id }) =>
          signal(engine, Id, 'restart', { t: Math.ceil(timeout) }),
        );
        return { ...report, restarted: report.result || undefined };
      },
    ),
    dockerFunction(
      'signal',
      'Send a signal to a container.',
      { example: 'web SIGHUP', params: { name: t.text, signal: t.text } },
      (engine, args) => signal(engine, args.name, 'kill', { signal: args.signal }).then(() => true),
    ),
    dockerFunction(
      'rename',
      'Rename a container.',
      { example: 'web old-web', params: { name: t.text, new_name: t.text } },
      (engine, { name, new_name }) => signal(engine, name, 'rename', { name: new_name }).then(() => true),
    ),
    dockerFunction(
      'wait',
      'Wait until a container ends.',
      { ...named, params: { name: t.text, ignore_already_stopped: off, fail_on_exit_status: off } },
      async (engine, { name, ignore_already_stopped, fail_on_exit_status }) => {
        const container = await findContainer(engine, name);
        if (!container) return { result: ignore_already_stopped, comment: `There is no container ${name}` };
        const old = conditionOf(container);
        const status = await engine.post(route`/containers/${container.Id}/wait`, { patience: Infinity });
        return {
          result: (old !== 'stopped' || ignore_already_stopped) && (status.StatusCode === 0 || !fail_on_exit_status),
          state: { old, new: await conditionNow(engine, container) },
          exit_status: status,
          comment: old === 'stopped' ? `The container ${name} was stopped already` : undefined,
        };
      },
    ),
    dockerFunction(
      'rm',
      'Remove a container, and give its id in a list.',
      {
        ...named,
        params: {
          name: t.text,
          force: off.about('Kills it if it runs.'),
          volumes: off.about('Also removes its volumes that have no name.'),
        },
        options: { stop: off.about('Stops it if it runs.'), timeout: seconds.optional() },
      },
      async (engine, args, context) => {
        const container = await findContainer(engine, args.name);
        if (!container) throw new ExecutionError(`Error 404: there is no container ${args.name}`);
        if (conditionOf(container) !== 'stopped' && !args.force) {
          if (!args.stop)
            throw new ExecutionError(`The container ${args.name} is running. With stop or force, it is removed`);
          await stop(engine, container, args.timeout);
        }
        await remove(engine, container.Id, { force: args.force, v: args.volumes });
        await forget(context, `container ${nameOf(container)}`);
        return [container.Id];
      },
    ),
    dockerFunction(
      'create',
      'Create a container, with the arguments of docker_container.running.',
      { example: 'nginx name=web', params: { ...from, start: off, ...reading }, options: { networks, ...settings } },
      async (engine, args) => {
        const definition = definitionOf(args);
        await ensureImage(engine, args.image);
        const elapsed = timer();
        const created = await create(engine, args.image, args.name, definition);
        const Name = nameOf(await inspect(engine, created.Id));
        if (args.start) await signal(engine, created.Id, 'start');
        return { ...created, Time_Elapsed: elapsed(), Name, Started: args.start || undefined };
      },
    ),
    dockerFunction(
      'run_container',
      'Run a new container, and give its output and exit status.',
      {
        example: "debian command='uname -a' auto_remove=True",
        params: { ...from, ...reading, bg, replace, force, networks },
        options: settings,
      },
      (engine, args) => runOnce(engine, args),
    ),
  ];
}
