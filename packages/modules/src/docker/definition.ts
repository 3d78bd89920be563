import { each, flag, unsupported } from '@muster/runtime';
import { ArgumentError, type InferFields, t } from '@muster/values';
import { type Endpoints, networksParameter } from './endpoints.ts';
import { clientTimeout, type Json, type JsonObject } from './engine.ts';
import { pairs } from './forms.ts';
import type { Bindings } from './ports.ts';
import { ALIASES, CONFIG, HOST_CONFIG, rawObject } from './settings.ts';
import { aliasParameters, checkAddresses, libraryOnly, translation, withoutAliases } from './translation.ts';

/** A container as a state asks for it. Fields that it does not name are left to the image and the engine. */
export interface Definition {
  readonly Config: JsonObject;
  readonly HostConfig: JsonObject;
  /** Absent if the state leaves the networks to the engine. */
  readonly networks: Endpoints | undefined;
}

const settings = Object.fromEntries(
  Object.entries({ ...CONFIG, ...HOST_CONFIG }).map(([name, [, schema]]) => [name, schema.optional()]),
);

export const definitionParameters = {
  ...translation,
  client_timeout: clientTimeout,
  networks: networksParameter,
  ...(settings as Record<never, never>),
  ...aliasParameters(ALIASES, settings),
  detach: flag.default(false).about("Without it, an interactive container's input closes after the first client."),
  log_driver: t.text.optional(),
  log_opt: pairs('=').unlisted().optional(),
  host_config: rawObject.optional().about("More fields of the Engine API's HostConfig."),
  ...each('lxc_conf init_path cpu_group networking_config platform use_config_proxy client_args', unsupported()),
  ...each('inspect catch_api_errors', libraryOnly),
};

export type DefinitionArguments = InferFields<typeof definitionParameters>;

export function definitionOf(bound: DefinitionArguments): Definition {
  const args = withoutAliases(bound, ALIASES);
  const values = args as unknown as Record<string, Json | undefined>;
  const fieldsOf = (table: typeof CONFIG): JsonObject =>
    Object.fromEntries(
      Object.entries(table).flatMap(([name, [field]]) => (values[name] === undefined ? [] : [[field, values[name]]])),
    );
  const [Config, HostConfig] = [fieldsOf(CONFIG), fieldsOf(HOST_CONFIG)];
  if (args.log_driver || args.log_opt) HostConfig.LogConfig ??= { Type: args.log_driver, Config: args.log_opt ?? {} };
  const bindings = (HostConfig.PortBindings ?? {}) as Bindings;
  const published = Object.keys(bindings);
  if (published.length > 0) {
    if (HostConfig.PublishAllPorts) throw new ArgumentError('port_bindings cannot be given with publish_all_ports');
    Config.ExposedPorts = {
      ...(Config.ExposedPorts as JsonObject),
      ...Object.fromEntries(published.map((port) => [port, {}])),
    };
  }
  if (!args.detach && Config.OpenStdin) Object.assign(Config, { AttachStdin: true, StdinOnce: true });
  Object.assign(Config, { AttachStdout: !args.detach, AttachStderr: !args.detach });

  const hosts = ((HostConfig.ExtraHosts ?? []) as string[]).map((pair) => pair.replace(/^[^:]*:|[[\]]/g, ''));
  checkAddresses(
    args,
    'extra_hosts',
    hosts.filter((address) => address !== 'host-gateway'),
  );
  checkAddresses(args, 'dns', (HostConfig.Dns ?? []) as string[]);
  checkAddresses(
    args,
    'port_bindings',
    Object.values(bindings).flatMap((each) => each.map(({ HostIp }) => HostIp)),
  );
  return { Config, HostConfig: { ...HostConfig, ...args.host_config }, networks: args.networks };
}
