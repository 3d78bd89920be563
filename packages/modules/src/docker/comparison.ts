// Whether a container is what a definition asks for. Salt finds out by making a second container, which a dry run must
// not do. Here each field is brought into one spelling, and held against the engine's report and the minion's record.
import { constants } from 'node:os';
import { posix } from 'node:path';
import { type EngineDefaults, expectedConfig, expectedHostConfig, variableName } from './defaults.ts';
import type { Definition } from './definition.ts';
import { type NetworkFacts, placeOf } from './endpoint-comparison.ts';
import type { Json, JsonObject } from './engine.ts';
import type { Bindings } from './ports.ts';
import { type Differences, sorted, spelling } from './records.ts';
import { CONFIG, HOST_CONFIG } from './settings.ts';

type Normalizer = (value: never) => Json | undefined;

const each = (change: (item: string) => string) => (items: string[]) => sorted(items.map(change));
const keys = (set: JsonObject): string[] => sorted(Object.keys(set));
const entries = (map: JsonObject): string[] => sorted(Object.entries(map) as Json[]);
const capabilities = each((name) => name.toUpperCase().replace(/^CAP_/, ''));
const unlimited = (limit: number): number => Math.max(limit, 0);

/** Podman writes its default options out. */
const USUAL_MOUNT_OPTIONS = ['rw', 'rprivate', 'rbind', 'tmpcopyup', 'nosuid', 'nodev', ''];
const mountOptions = (text = ''): string =>
  String(sorted(text.split(',').filter((each) => !USUAL_MOUNT_OPTIONS.includes(each))));
const cleanPath = (path = ''): string => posix.normalize(path).replace(/(?<=.)\/$/, '');

/** By field, for those that have more than one spelling. */
const NORMALIZERS: Readonly<Record<string, Normalizer>> = {
  Binds: each((bind) => {
    const [source, target, options] = bind.split(':');
    return `${cleanPath(source)}:${cleanPath(target)}:${mountOptions(options)}`;
  }),
  CapAdd: capabilities,
  CapDrop: capabilities,
  Entrypoint: (words: string[]) => (words.join('') ? words : []),
  Env: sorted,
  ExposedPorts: keys,
  ExtraHosts: sorted,
  GroupAdd: sorted,
  Labels: entries,
  // Docker reports `db:alias` as `/db:/web/alias`.
  Links: each((link) => link.replace(/^\/([^:]*):.*\//, '$1:')),
  MacAddress: (address: string) => address.toLowerCase(),
  MemorySwappiness: unlimited,
  NetworkMode: (mode: string) => (['default', 'bridge'].includes(mode) ? '' : mode),
  PidsLimit: unlimited,
  PortBindings: (bindings: Bindings) =>
    sorted(
      Object.entries(bindings).flatMap(([port, all]) => (all ?? []).map((one) => [port, one.HostIp, one.HostPort])),
    ),
  RestartPolicy: (policy: JsonObject) => (policy.Name === 'no' ? null : policy),
  SecurityOpt: sorted,
  StopSignal: (signal: string) =>
    String(constants.signals[`SIG${signal.toUpperCase().replace(/^SIG/, '')}` as NodeJS.Signals] ?? signal),
  Tmpfs: (mounts: Record<string, string>) =>
    sorted(Object.entries(mounts).map(([path, text]) => [path, mountOptions(text)])),
  Ulimits: (limits: JsonObject[]) =>
    sorted(limits.map((limit) => ({ ...limit, Name: String(limit.Name).toLowerCase().replace('rlimit_', '') }))),
  Volumes: (set: JsonObject) => sorted(Object.keys(set).map((path) => cleanPath(path))),
  WorkingDir: (path: string) => (cleanPath(path) === '/' ? '' : cleanPath(path)),
};

function normal(field: string, value: Json | undefined): Json | undefined {
  // No time at all to stop is not the same as the default time.
  if (field === 'StopTimeout') return value?.toString();
  return value && Object.hasOwn(NORMALIZERS, field) ? NORMALIZERS[field]?.(value as never) : value;
}

const isSame = (field: string, a: Json | undefined, b: Json | undefined): boolean =>
  spelling(normal(field, a)) === spelling(normal(field, b));

/** `docker update` changes these in place, so the record does not vouch for them. */
const UPDATABLE = /^(RestartPolicy|Memory|MemoryReservation|NanoCpus|Cpu.*|BlkioWeight|PidsLimit)$/;

/** Podman fills these in from a configuration that its API does not show. */
const PODMANS_OWN =
  /^(CapDrop|CgroupParent|CgroupnsMode|IpcMode|LogConfig|MemorySwap|NetworkMode|PidMode|PidsLimit|Runtime|SecurityOpt|ShmSize|StopSignal|StopTimeout|UTSMode|Ulimits|Volumes)$/;
const PODMANS_HEALTHCHECK: JsonObject = { Interval: 30e9, Timeout: 30e9, Retries: 3 };
const PODMANS_TMPFS = ['/run', '/tmp', '/var/tmp'];
const PODMANS_VARIABLES = /^(PATH|TERM|HOME|HOSTNAME|container|(https?|ftp|no)_proxy)$/i;

/** The fields that the record keeps. */
export function askedOf({ Config, HostConfig, networks }: Definition): JsonObject {
  const fields = Object.entries({ ...Config, ...HostConfig }).map(([field, value]) => [field, normal(field, value)]);
  const places = Object.entries(networks ?? {}).map(([name, endpoint]) => [`network ${name}`, placeOf(endpoint)]);
  return Object.fromEntries([...fields, ...places, ['networks', networks !== undefined]]);
}

export interface Facts extends NetworkFacts {
  /** The `Config` of the container's image. */
  readonly image: JsonObject;
  readonly defaults: EngineDefaults;
  /** The ids of the containers that the definition names in modes such as `container:db`. */
  readonly ids: ReadonlyMap<string, string>;
}

/** The container's settings, without what the engine or Salt have added to them unasked. */
function reported({ container, isPodman }: Facts, expected: JsonObject): JsonObject {
  const { Config, HostConfig, NetworkSettings, Id } = container;
  const found = { ...Config, ...HostConfig };
  // Docker keeps and reports links only for a container that was made for its default network.
  if (!/^(default|bridge|)$/.test(String(HostConfig.NetworkMode ?? ''))) found.Links = expected.Links;
  const targets = ((HostConfig.Binds ?? []) as string[]).map((bind) => cleanPath(bind.split(':')[1]));
  // Salt lists the target of each bind as a volume, which the bind then covers.
  const volumes = Object.keys(Config.Volumes ?? {}).filter((path) => !targets.includes(cleanPath(path)));
  const covered = Object.keys(expected.Volumes ?? {}).filter((path) => targets.includes(cleanPath(path)));
  found.Volumes = Object.fromEntries([...volumes, ...covered].map((path) => [path, {}]));
  const inherits = /^(host$|container:)/.test(String(HostConfig.NetworkMode)) || HostConfig.UTSMode === 'host';
  if (!expected.Hostname && (inherits || Config.Hostname === Id.slice(0, 12))) found.Hostname = '';
  const addresses = Object.values(NetworkSettings.Networks ?? {}).map(({ MacAddress }) => MacAddress);
  if (!expected.MacAddress || addresses.some((address) => isSame('MacAddress', address, expected.MacAddress)))
    found.MacAddress = expected.MacAddress;
  if (!isPodman) return found;
  const names = new Set((expected.Env as string[]).map(variableName));
  const isAsked = (name: string): boolean => names.has(name) || !PODMANS_VARIABLES.test(name);
  return { ...found, Env: ((Config.Env ?? []) as string[]).filter((entry) => isAsked(variableName(entry))) };
}

/** Podman's report of a container that has no record, without what podman adds to these fields or leaves out of them. */
function withoutPodmansHabits(found: JsonObject, expected: JsonObject): JsonObject {
  const own = (field: string): JsonObject => (expected[field] ?? {}) as JsonObject;
  const kept = (field: string, isAdded: (key: string, value: Json | undefined) => boolean): JsonObject =>
    Object.fromEntries(
      Object.entries(found[field] ?? {}).filter(
        ([key, value]) => own(field)[key] !== undefined || !isAdded(key, value),
      ),
    );
  const isUnnamedVolume = (bind: string): boolean =>
    /^[0-9a-f]{64}:/.test(bind) &&
    Object.keys(own('Volumes')).some((path) => cleanPath(path) === cleanPath(bind.split(':')[1]));
  const dropped = capabilities((expected.CapDrop ?? []) as string[]);
  return {
    ...found,
    Binds: ((found.Binds ?? []) as string[]).filter((bind) => !isUnnamedVolume(bind)),
    CapDrop: ((found.CapDrop ?? []) as string[]).filter((name) => dropped.includes(String(capabilities([name])))),
    ExposedPorts: { ...own('ExposedPorts'), ...(found.ExposedPorts as JsonObject) },
    Healthcheck: kept('Healthcheck', (key, value) => PODMANS_HEALTHCHECK[key] === value),
    Tmpfs: kept('Tmpfs', (path) => found.ReadonlyRootfs === true && PODMANS_TMPFS.includes(path)),
  };
}

/** By section, as Salt reports them. Empty if the container can stay. */
export function differencesOf(definition: Definition, facts: Facts): Record<string, Differences> {
  const { container, asked, isPodman, ids } = facts;
  const wanted = { ...definition.Config, ...definition.HostConfig };
  const expected = {
    ...expectedConfig(definition.Config, facts.image),
    ...(isPodman ? definition.HostConfig : expectedHostConfig(definition, container, facts.defaults)),
  };
  for (const [field, id] of ids) expected[field] = `container:${id}`;
  const report = reported(facts, expected);
  const found = isPodman && !asked ? withoutPodmansHabits(report, expected) : report;
  const differs = (field: string): boolean => {
    const agrees = isSame(field, found[field], expected[field]);
    const isLeftToPodman = isPodman && wanted[field] === undefined && PODMANS_OWN.test(field);
    if (!asked) return !agrees && !isLeftToPodman;
    // Where podman's report is partial, agreement with it proves nothing.
    if (!asked.was(field, normal(field, wanted[field]))) return !agrees || (isPodman && wanted[field] === undefined);
    // The container whose namespace it shares may have been replaced.
    if (ids.has(field)) return !agrees;
    // Docker drops a link when the container at its other end is replaced.
    if (field === 'Links') return !agrees;
    // A limit that the kernel lacks is reported as none.
    const isReported = field === 'RestartPolicy' || spelling(found[field]) !== '';
    return !agrees && UPDATABLE.test(field) && isReported && !isLeftToPodman;
  };
  const section = (name: 'Config' | 'HostConfig', fields: readonly string[]): [string, Differences][] => {
    const changed = [...new Set(fields)].filter(differs);
    const pairs = changed.map((field) => [
      field,
      { old: container[name][field] ?? null, new: expected[field] ?? null },
    ]);
    return changed.length > 0 ? [[name, Object.fromEntries(pairs)]] : [];
  };
  const fieldsOf = (table: typeof CONFIG): string[] => Object.values(table).map(([field]) => field);
  const fromHostConfig = (asked?.fields ?? []).filter((field) => Object.hasOwn(container.HostConfig, field));
  return Object.fromEntries([
    ...section('Config', fieldsOf(CONFIG)),
    ...section('HostConfig', [...fieldsOf(HOST_CONFIG), ...Object.keys(definition.HostConfig), ...fromHostConfig]),
  ]);
}
