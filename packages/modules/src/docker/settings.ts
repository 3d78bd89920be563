// Each of Salt's arguments for a container, with the field of the Engine API that it sets.
import { flag } from '@muster/runtime';
import { isDict, isList, type Schema, SchemaError, str, t, type Value } from '@muster/values';
import type { Json, JsonObject } from './engine.ts';
import {
  commandLine,
  entriesOf,
  form,
  integer,
  itemsOf,
  jsonOf,
  optionals,
  pairs,
  records,
  size,
  strictly,
  words,
} from './forms.ts';
import { exposedPorts, portBindings } from './ports.ts';

type Settings = Readonly<Record<string, readonly [field: string, schema: Schema<Json>]>>;

const absolute = t.text.refined('an absolute path', (path) => (path.startsWith('/') ? path : undefined));

export const rawObject = form('a dictionary', (value) => jsonOf(entriesOf(value, '=')) as JsonObject);

const environment = form('a dictionary, or a list of NAME=VALUE', (value) =>
  [...entriesOf(value, '=')].map(([name, member]) => (member === null ? str(name) : `${str(name)}=${str(member)}`)),
);

const joinedPairs = pairs(':').refined('a dictionary, or a list of NAME:VALUE', (given) =>
  Object.entries(given).map((pair) => pair.join(':')),
);

const bindTarget = optionals({ mode: t.text, ro: flag, propagation: t.text });

function bindsOf(item: Value): string[] {
  if (!isDict(item)) return [str(item)];
  return [...item].map(([source, target]) => {
    if (!isDict(target)) return `${str(source)}:${str(target)}${str(target).includes(':') ? '' : ':rw'}`;
    const { bind, ro, mode = ro ? 'ro' : 'rw', propagation } = strictly({ bind: absolute, ...bindTarget }, target);
    return `${str(source)}:${bind}:${mode}${propagation ? `,${propagation}` : ''}`;
  });
}

const binds = form('a list of SOURCE:TARGET[:OPTIONS]', (value) => {
  const items: string[] = [];
  for (const item of itemsOf(value).flatMap(bindsOf)) {
    // In text, the comma of `/a:/b:ro,z` does not begin another bind.
    const isOption = !isList(value) && !item.includes('/') && items.length > 0;
    items.push(isOption ? `${items.pop()},${item}` : item);
  }
  return items;
});

const volumes = form('a list of absolute paths', (value) =>
  Object.fromEntries(itemsOf(value).map((path, index) => [absolute.readAt(index, path), {}])),
);

const healthFields = optionals({
  test: t.any,
  interval: integer,
  timeout: integer,
  retries: integer,
  startperiod: integer,
  startinterval: integer,
});

const healthcheck = form('a dictionary', (value) => {
  const plain = [...entriesOf(value, '=')].map(
    ([key, member]) => [str(key).toLowerCase().replace('_', ''), member] as const,
  );
  const given = strictly(healthFields, new Map(plain));
  return {
    Test:
      given.test === undefined ? undefined : isList(given.test) ? given.test.map(str) : ['CMD-SHELL', str(given.test)],
    Interval: given.interval,
    Timeout: given.timeout,
    Retries: given.retries,
    StartPeriod: given.startperiod,
    StartInterval: given.startinterval,
  };
});

const restartPolicy = form('no, always, unless-stopped or on-failure[:RETRIES]', (value) => {
  if (isDict(value) || isList(value)) return { MaximumRetryCount: 0, ...rawObject.read(value) };
  // YAML reads `no` as False.
  const policy = /^(no|always|unless-stopped|on-failure)(?::(\d+))?$/.exec(value === false ? 'no' : str(value));
  return policy ? { Name: policy[1], MaximumRetryCount: Number(policy[2] ?? 0) } : undefined;
});

const ulimits = records('NAME=SOFT[:HARD]', (text) => {
  const [, Name, soft, hard = soft] = /^(\w+) *= *(-?\d+)(?: *: *(-?\d+))?$/.exec(text) ?? [];
  return Name ? { Name, Soft: Number(soft), Hard: Number(hard) } : undefined;
}).refined('a list of NAME=SOFT[:HARD]', (limits) =>
  limits.map(({ name, soft, hard, Name = name, Soft = soft, Hard = hard ?? Soft }) => {
    if (typeof Name !== 'string' || typeof Soft !== 'number') throw new SchemaError('needs a Name and a Soft limit');
    return { Name, Soft, Hard };
  }),
);

const devices = records('PATH[:PATH_INSIDE[:PERMISSIONS]]', (text) => {
  const [PathOnHost, PathInContainer = PathOnHost, CgroupPermissions = 'rwm'] = text.split(':');
  return { PathOnHost, PathInContainer, CgroupPermissions };
});

function byDevice(key: string, amount: Schema<number>): Schema<JsonObject[]> {
  return records(`PATH:${key.toUpperCase()}`, (text) => {
    const [, Path, number = ''] = /^(\/.*):([^:]+)$/.exec(text) ?? [];
    return Path ? { Path, [key]: amount.read(number) } : undefined;
  });
}

const rawRecords = records("dictionaries in the Engine API's form", () => undefined);

const logConfig = rawObject.refined(
  'a dictionary with Type and Config',
  ({ type, config, Type = type, Config = config }) => ({
    Type,
    Config: Object.fromEntries(Object.entries(Config ?? {}).map(([key, value]) => [key, String(value)])),
  }),
);

export const CONFIG: Settings = {
  command: ['Cmd', commandLine],
  domainname: ['Domainname', t.text],
  entrypoint: ['Entrypoint', commandLine],
  environment: ['Env', environment.unlisted()],
  healthcheck: ['Healthcheck', healthcheck],
  hostname: ['Hostname', t.text],
  labels: ['Labels', pairs('=', '')],
  mac_address: ['MacAddress', t.text],
  network_disabled: ['NetworkDisabled', flag],
  ports: ['ExposedPorts', exposedPorts],
  stdin_open: ['OpenStdin', flag],
  stop_signal: ['StopSignal', t.text],
  stop_timeout: ['StopTimeout', integer],
  tty: ['Tty', flag],
  user: ['User', t.text],
  volumes: ['Volumes', volumes],
  working_dir: ['WorkingDir', absolute],
};

export const HOST_CONFIG: Settings = {
  auto_remove: ['AutoRemove', flag],
  binds: ['Binds', binds],
  blkio_weight: ['BlkioWeight', integer],
  blkio_weight_device: ['BlkioWeightDevice', byDevice('Weight', integer)],
  cap_add: ['CapAdd', words],
  cap_drop: ['CapDrop', words],
  cgroup_parent: ['CgroupParent', t.text],
  cgroupns: ['CgroupnsMode', t.text],
  cpu_count: ['CpuCount', integer],
  cpu_percent: ['CpuPercent', integer],
  cpu_period: ['CpuPeriod', integer],
  cpu_quota: ['CpuQuota', integer],
  cpu_rt_period: ['CpuRealtimePeriod', integer],
  cpu_rt_runtime: ['CpuRealtimeRuntime', integer],
  cpu_shares: ['CpuShares', integer],
  cpuset_cpus: ['CpusetCpus', t.text],
  cpuset_mems: ['CpusetMems', t.text],
  device_cgroup_rules: ['DeviceCgroupRules', words],
  device_read_bps: ['BlkioDeviceReadBps', byDevice('Rate', size)],
  device_read_iops: ['BlkioDeviceReadIOps', byDevice('Rate', integer)],
  device_requests: ['DeviceRequests', rawRecords],
  device_write_bps: ['BlkioDeviceWriteBps', byDevice('Rate', size)],
  device_write_iops: ['BlkioDeviceWriteIOps', byDevice('Rate', integer)],
  devices: ['Devices', devices],
  dns: ['Dns', words],
  dns_opt: ['DnsOptions', words],
  dns_search: ['DnsSearch', words],
  extra_hosts: ['ExtraHosts', joinedPairs],
  group_add: ['GroupAdd', words],
  init: ['Init', flag],
  ipc_mode: ['IpcMode', t.text],
  isolation: ['Isolation', t.text],
  kernel_memory: ['KernelMemory', size],
  links: ['Links', joinedPairs],
  log_config: ['LogConfig', logConfig.unlisted()],
  mem_limit: ['Memory', size],
  mem_reservation: ['MemoryReservation', size],
  mem_swappiness: ['MemorySwappiness', integer],
  memswap_limit: ['MemorySwap', size],
  mounts: ['Mounts', rawRecords],
  nano_cpus: ['NanoCpus', integer],
  network_mode: ['NetworkMode', t.text],
  oom_kill_disable: ['OomKillDisable', flag],
  oom_score_adj: ['OomScoreAdj', integer],
  pid_mode: ['PidMode', t.text],
  pids_limit: ['PidsLimit', integer],
  port_bindings: ['PortBindings', portBindings],
  privileged: ['Privileged', flag],
  publish_all_ports: ['PublishAllPorts', flag],
  read_only: ['ReadonlyRootfs', flag],
  restart_policy: ['RestartPolicy', restartPolicy],
  runtime: ['Runtime', t.text],
  security_opt: ['SecurityOpt', words],
  shm_size: ['ShmSize', size],
  storage_opt: ['StorageOpt', pairs('=')],
  sysctls: ['Sysctls', pairs('=')],
  tmpfs: ['Tmpfs', pairs(':', '')],
  ulimits: ['Ulimits', ulimits],
  userns_mode: ['UsernsMode', t.text],
  uts_mode: ['UTSMode', t.text],
  volume_driver: ['VolumeDriver', t.text],
  volumes_from: ['VolumesFrom', words],
};

/** The names of `docker run`'s options, which Salt takes too. */
export const ALIASES: Readonly<Record<string, string>> = {
  cmd: 'command',
  cpuset: 'cpuset_cpus',
  dns_option: 'dns_opt',
  env: 'environment',
  expose: 'ports',
  interactive: 'stdin_open',
  ipc: 'ipc_mode',
  label: 'labels',
  memory: 'mem_limit',
  memory_swap: 'memswap_limit',
  publish: 'port_bindings',
  publish_all: 'publish_all_ports',
  restart: 'restart_policy',
  rm: 'auto_remove',
  security_opts: 'security_opt',
  sysctl: 'sysctls',
  ulimit: 'ulimits',
  user_ns_mode: 'userns_mode',
  volume: 'volumes',
  workdir: 'working_dir',
};
