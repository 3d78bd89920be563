import { ExecutionError } from '@muster/host';
import type { Definition } from './definition.ts';
import { connect, connectsWithMac, disconnect, type Endpoints } from './endpoints.ts';
import { type ActingEngine, type Engine, EngineError, type JsonObject, route } from './engine.ts';

export type Container = {
  Id: string;
  Name: string;
  Image: string;
  RestartCount?: number;
  State: { Running?: boolean; Paused?: boolean; Restarting?: boolean; ExitCode?: number; Pid?: number };
  Config: JsonObject;
  HostConfig: JsonObject;
  NetworkSettings: { Networks?: Endpoints | null; Ports?: JsonObject | null };
};

export type Condition = 'running' | 'paused' | 'stopped';

export type Created = { Id: string; Warnings: string[] | null };

const USUAL_STOP_SECONDS = 10;

export const nameOf = ({ Name }: Container): string => Name.replace(/^\//, '');

export function conditionOf({ State }: Container): Condition {
  return State.Paused ? 'paused' : State.Running ? 'running' : 'stopped';
}

/** Docker's listings show a name with a slash before it. */
const pathOf = (name: string): string => route`/containers/${name.replace(/^\//, '')}/json`;

export const inspect = (engine: Engine, name: string): Promise<Container> => engine.get<Container>(pathOf(name));

/** The engine also takes the start of an id, by which a state named `db` would find a stranger. */
function isNamed(name: string, found: { Name: string; Id: string }): boolean {
  return found.Name.replace(/^\//, '') === name.replace(/^\//, '') || (name.length >= 12 && found.Id.startsWith(name));
}

/** The thing at `path`, if it has that name. */
export async function findNamed<T extends { Name: string; Id: string }>(
  engine: Engine,
  path: string,
  name: string,
  all: () => Promise<string[]>,
): Promise<T | undefined> {
  // Several ids with that start would make the request fail.
  if (/^[0-9a-f]{1,11}$/.test(name) && !(await all()).includes(name)) return undefined;
  const found = await engine.find<T>(path);
  return found && isNamed(name, found) ? found : undefined;
}

export async function containerNames(engine: Engine, all: boolean): Promise<string[]> {
  const listed = await engine.get<{ Names: string[] | null }[]>('/containers/json', { all });
  return [...new Set(listed.flatMap(({ Names }) => Names ?? []).map((name) => name.replace(/^\//, '')))].sort();
}

export function findContainer(engine: Engine, name: string): Promise<Container | undefined> {
  return findNamed<Container>(engine, pathOf(name), name, () => containerNames(engine, true));
}

export async function signal(engine: ActingEngine, id: string, verb: string, query?: JsonObject): Promise<void> {
  await engine.post(route`/containers/${id}/${verb}`, { query, patience: Number(query?.t ?? 0) });
}

export async function stop(engine: ActingEngine, container: Container, timeout?: number): Promise<void> {
  if (container.State.Paused) await signal(engine, container.Id, 'unpause');
  const t = Math.ceil(timeout ?? Number(container.Config.StopTimeout ?? USUAL_STOP_SECONDS));
  await engine.post(route`/containers/${container.Id}/stop`, { query: { t }, patience: t < 0 ? Infinity : t });
}

/** Also succeeds if the engine is first, as with `auto_remove`. */
export async function remove(
  engine: ActingEngine,
  id: string,
  query: { force?: boolean; v?: boolean } = {},
): Promise<void> {
  try {
    await engine.delete(route`/containers/${id}`, query);
  } catch (error) {
    if (!(error instanceof EngineError)) throw error;
    if (/already in progress/.test(error.message)) await awaitRemoval(engine, id);
    else if (error.status !== 404) throw error;
  }
}

async function awaitRemoval(engine: ActingEngine, id: string): Promise<void> {
  await engine.post(route`/containers/${id}/wait`, { query: { condition: 'removed' } }).catch((error) => {
    if (!(error instanceof EngineError && error.status === 404)) throw error;
  });
}

/** Makes a container on its networks, and does not start it. If that fails, nothing is left. */
export async function create(
  engine: ActingEngine,
  image: string,
  name: string | undefined,
  definition: Definition,
): Promise<Created> {
  const { Config, HostConfig } = definition;
  const mode = String(HostConfig.NetworkMode ?? 'default');
  const networks = definition.networks && { ...definition.networks };
  const first: Endpoints = networks?.[mode] ? { [mode]: networks[mode] } : {};
  let { MacAddress } = Config;
  // Since API 1.44, the hardware address belongs to a network.
  if (MacAddress && engine.hasApi(44)) {
    const [holder = mode] = Object.keys(networks?.[mode] ? first : (networks ?? {}));
    const place = holder === mode ? first : (networks ?? {});
    place[holder] = { MacAddress: String(MacAddress), ...place[holder] };
    MacAddress = undefined;
  }
  if (Object.values(networks ?? {}).some((endpoint) => endpoint.MacAddress) && !connectsWithMac(engine)) {
    if (!engine.hasApi(44)) throw new ExecutionError("A network's mac_address needs Docker 25 or later");
    Object.assign(first, { ...networks, ...first });
  }
  const created = await engine.post<Created>('/containers/create', {
    query: { name },
    body: {
      ...Config,
      MacAddress,
      Image: image,
      HostConfig: { ...HostConfig, NetworkMode: mode },
      NetworkingConfig: { EndpointsConfig: first },
    },
  });
  if (!created.Id) throw new ExecutionError('The container engine gave no id for the new container');
  if (!networks) return created;
  try {
    const joined = Object.keys((await inspect(engine, created.Id)).NetworkSettings.Networks ?? {});
    for (const network of joined) if (!networks[network]) await disconnect(engine, created.Id, network);
    for (const [network, endpoint] of Object.entries(networks)) {
      if (first[network]) continue;
      if (joined.includes(network)) await disconnect(engine, created.Id, network);
      await connect(engine, created.Id, network, endpoint);
    }
    return created;
  } catch (error) {
    await remove(engine, created.Id, { v: true });
    throw error;
  }
}
