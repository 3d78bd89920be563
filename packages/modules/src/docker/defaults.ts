// What a container gets from its image and its engine, in the fields that a state leaves out or only adds to.
import { ExecutionError } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { messageOf } from '@muster/values';
import type { Container } from './containers.ts';
import type { Definition } from './definition.ts';
import type { Engine, JsonObject } from './engine.ts';
import { size } from './forms.ts';

const DAEMON_FILE = '/etc/docker/daemon.json';
const USUAL_SHM_SIZE = '64m';

export interface EngineDefaults {
  readonly info: JsonObject;
  /** The API does not tell the defaults that are set here. */
  readonly file: JsonObject;
}

export async function engineDefaults({ host }: Observer, engine: Engine): Promise<EngineDefaults> {
  if (engine.isPodman) return { info: {}, file: {} };
  const info = await engine.get('/info');
  try {
    return { info, file: JSON.parse(host.readSystemFile(DAEMON_FILE).trim() || '{}') };
  } catch (error) {
    throw new ExecutionError(`${DAEMON_FILE} cannot be read: ${messageOf(error)}`);
  }
}

export const variableName = (entry: string): string => entry.replace(/=.*/s, '');

/** The `Config` that results if a container is made from this image. */
export function expectedConfig(wanted: JsonObject, image: JsonObject): JsonObject {
  const both = (field: string): JsonObject => ({ ...(image[field] as JsonObject), ...(wanted[field] as JsonObject) });
  const own = (wanted.Env ?? []) as string[];
  const names = new Set(own.map(variableName));
  const isGiven = (field: string): boolean => ((wanted[field] ?? []) as string[]).length > 0;
  const health = Object.entries(wanted.Healthcheck ?? {}).filter(([, value]) => value);
  return {
    ...wanted,
    User: wanted.User || image.User,
    WorkingDir: wanted.WorkingDir || image.WorkingDir,
    StopSignal: wanted.StopSignal || image.StopSignal,
    Env: [...own, ...((image.Env ?? []) as string[]).filter((entry) => !names.has(variableName(entry)))],
    Labels: both('Labels'),
    ExposedPorts: both('ExposedPorts'),
    Volumes: both('Volumes'),
    Entrypoint: wanted.Entrypoint ?? image.Entrypoint,
    Cmd: isGiven('Cmd') || isGiven('Entrypoint') ? wanted.Cmd : image.Cmd,
    Healthcheck: { ...(image.Healthcheck as JsonObject), ...Object.fromEntries(health) },
  };
}

/** The `HostConfig` that Docker makes of a definition. */
export function expectedHostConfig(
  { HostConfig: wanted }: Definition,
  found: Container,
  { info, file }: EngineDefaults,
): JsonObject {
  const log = (wanted.LogConfig ?? {}) as JsonObject;
  const Type = log.Type || info.LoggingDriver;
  const limits = (wanted.Ulimits ?? []) as JsonObject[];
  const usualLimits = Object.entries(file['default-ulimits'] ?? {}).map(([Name, limit]) => ({
    ...(limit as JsonObject),
    Name,
  }));
  const options = (wanted.SecurityOpt ?? []) as string[];
  const sharesHost = wanted.Privileged || wanted.IpcMode === 'host' || wanted.PidMode === 'host';
  const isUnlabelled = sharesHost && !options.some((option) => option.startsWith('label='));
  const memory = Number(wanted.Memory ?? 0);
  return {
    ...wanted,
    LogConfig: {
      Type,
      Config: { ...(Type === info.LoggingDriver && (file['log-opts'] as JsonObject)), ...(log.Config as JsonObject) },
    },
    Ulimits: [...limits, ...usualLimits.filter(({ Name }) => !limits.some((limit) => limit.Name === Name))],
    SecurityOpt: isUnlabelled ? [...options, 'label=disable'] : options,
    ShmSize: wanted.ShmSize || size.read(String(file['default-shm-size'] ?? USUAL_SHM_SIZE)),
    Runtime: wanted.Runtime || info.DefaultRuntime,
    // A kernel that cannot limit swap gives -1, whatever was asked.
    MemorySwap: memory > 0 && info.SwapLimit === false ? -1 : wanted.MemorySwap || memory * 2,
    // Before Docker 19.03 the default was shareable, and the containers of that time have kept it.
    IpcMode:
      wanted.IpcMode ||
      (found.HostConfig.IpcMode === 'shareable' ? 'shareable' : (file['default-ipc-mode'] ?? 'private')),
    CgroupnsMode: wanted.CgroupnsMode || found.HostConfig.CgroupnsMode,
    OomKillDisable: info.OomKillDisable === false ? false : wanted.OomKillDisable,
    MemorySwappiness: info.CgroupVersion === '2' ? null : wanted.MemorySwappiness,
  };
}
