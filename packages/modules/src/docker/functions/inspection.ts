import { ExecutionError } from '@muster/host';
import { type ExecutionFunction, flag, unsupported } from '@muster/runtime';
import { globMatch, str, t, tuple } from '@muster/values';
import { conditionOf, containerNames, findContainer, inspect } from '../containers.ts';
import { type JsonObject, route } from '../engine.ts';
import { entriesOf, form, words } from '../forms.ts';
import { logsOf } from '../output.ts';
import { withSizes, withTimes } from '../reports.ts';
import { dockerFunction, reading } from './define.ts';

export const filters = form('a dictionary', (value) =>
  Object.fromEntries(
    [...entriesOf(value, '=')].map(([key, given]) => [
      str(key),
      typeof given === 'boolean' ? [String(given)] : words.read(given),
    ]),
  ),
).optional();

const moment = form('seconds since 1970, or a date and time', (value) => {
  const seconds = /^\d+(\.\d+)?$/.test(str(value)) ? Number(str(value)) : Date.parse(str(value)) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.floor(seconds);
}).optional();

const off = flag.default(false);

export function inspectionFunctions(): ExecutionFunction[] {
  return [
    dockerFunction('version', "Give the engine's versions.", { readOnly: true }, async (engine) => {
      const found = await engine.get('/version');
      const numbers = (key: string) => tuple((/^[\d.]*\d/.exec(String(found[key]))?.[0].split('.') ?? []).map(Number));
      return { ...found, VersionInfo: numbers('Version'), ApiVersionInfo: numbers('ApiVersion') };
    }),
    dockerFunction('info', 'Describe the engine and its machine.', { readOnly: true }, (engine) => engine.get('/info')),
    dockerFunction(
      'ps',
      'Describe the running containers, by id.',
      {
        readOnly: true,
        params: { filters },
        options: { all: off, verbose: off, host: off.about("Adds the machine's interfaces.") },
      },
      async (engine, { filters, all, verbose, host }, context) => {
        const listed = await engine.get<JsonObject[]>('/containers/json', { all, filters });
        const described: JsonObject = {};
        for (const { Id, ...found } of listed)
          described[String(Id)] = {
            ...withTimes(found),
            Info: verbose ? await inspect(engine, String(Id)) : undefined,
          };
        const interfaces = host && (await context.call('network.interfaces', { args: [], kwargs: new Map() }));
        return { ...described, host: host ? { interfaces } : undefined };
      },
    ),
    dockerFunction(
      'list_containers',
      'List the names of the running containers.',
      { readOnly: true, options: { all: off } },
      (engine, { all }) => containerNames(engine, all),
    ),
    dockerFunction(
      'exists',
      'Tell whether a container exists.',
      reading,
      async (engine, { name }) => (await findContainer(engine, name)) !== undefined,
    ),
    dockerFunction(
      'state',
      'Tell whether a container is running, paused or stopped.',
      reading,
      async (engine, { name }) => conditionOf(await inspect(engine, name)),
    ),
    dockerFunction(
      'pid',
      "Give the id of a container's first process.",
      reading,
      async (engine, { name }) => (await inspect(engine, name)).State.Pid ?? 0,
    ),
    dockerFunction('inspect_container', 'Describe a container.', reading, (engine, { name }) => inspect(engine, name)),
    dockerFunction(
      'inspect',
      'Describe the container, image, volume or network of that name.',
      reading,
      async (engine, { name }) => {
        for (const path of [
          route`/containers/${name}/json`,
          route`/images/${name}/json`,
          route`/volumes/${name}`,
          route`/networks/${name}`,
        ]) {
          const found = await engine.find(path);
          if (found) return withSizes(found);
        }
        throw new ExecutionError(`Error 404: there is no container, image, volume or network ${name}`);
      },
    ),
    dockerFunction(
      'port',
      "Give a container's published ports. With a pattern for the name, give those of each container.",
      { ...reading, params: { name: t.text, private_port: t.text.optional() } },
      async (engine, { name, private_port }) => {
        const portsOf = async (container: string): Promise<JsonObject> => {
          const ports = Object.entries((await inspect(engine, container)).NetworkSettings.Ports ?? {});
          return Object.fromEntries(
            ports.filter(([port]) => !private_port || [port, port.split('/')[0]].includes(private_port.toLowerCase())),
          );
        };
        if (!/[*?[]/.test(name)) return portsOf(name);
        const names = (await containerNames(engine, true)).filter((each) => globMatch(name, each));
        return Object.fromEntries(await Promise.all(names.map(async (each) => [each, await portsOf(each)])));
      },
    ),
    dockerFunction('top', "List a container's processes.", reading, async (engine, { name }) => {
      const { Titles, Processes } = await engine.get<{ Titles: string[]; Processes: string[][] }>(
        route`/containers/${name}/top`,
      );
      return Processes.map((row) => Object.fromEntries(Titles.map((title, index) => [title, row[index]])));
    }),
    dockerFunction(
      'diff',
      'List the paths that a container has changed, added and deleted.',
      reading,
      async (engine, { name }) => {
        const changes =
          (await engine.get<{ Kind: number; Path: string }[] | null>(route`/containers/${name}/changes`)) ?? [];
        const groups = ['Changed', 'Added', 'Deleted'].map(
          (title, kind) => [title, changes.filter(({ Kind }) => Kind === kind).map(({ Path }) => Path)] as const,
        );
        return Object.fromEntries(groups.filter(([, paths]) => paths.length > 0));
      },
    ),
    dockerFunction(
      'logs',
      'Give what a container has written.',
      {
        ...reading,
        options: {
          stdout: flag.default(true),
          stderr: flag.default(true),
          timestamps: off,
          follow: off.about('Returns only when the container ends.'),
          tail: t.text.optional().about('How many of the last lines.'),
          since: moment,
          until: moment,
          stream: unsupported(false),
        },
      },
      async (engine, { name, stdout, stderr, timestamps, follow, tail, since, until }) =>
        logsOf(engine, await inspect(engine, name), { stdout, stderr, timestamps, follow, tail, since, until }),
    ),
  ];
}
