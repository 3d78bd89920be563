import { type ExecutionFunction, flag } from '@muster/runtime';
import { t } from '@muster/values';
import { connect, disconnect, endpointOf, endpointParameters } from '../endpoints.ts';
import { clientTimeout, type JsonObject, route } from '../engine.ts';
import { words } from '../forms.ts';
import { membersOf, type Network, networkDefinition, networkParameters } from '../networks.ts';
import { createVolume, volumeParameters, volumePath } from '../volumes.ts';
import { dockerFunction, named, reading } from './define.ts';
import { filters } from './inspection.ts';

const off = flag.default(false);
const byId = { params: { network_id: t.text }, example: 'backend' };

/** The functions for networks and volumes, and for clearing out what is unused. */
export function resourceFunctions(): ExecutionFunction[] {
  const { skip_translate, ignore_collisions, validate_ip_addrs, ...networkSettings } = networkParameters;
  return [
    dockerFunction(
      'networks',
      'Describe the networks.',
      { readOnly: true, params: { names: words.optional(), ids: words.optional() } },
      async (engine, { names, ids }) => {
        const listed = await engine.get<Network[]>('/networks', { filters: { name: names, id: ids } });
        // The list leaves out each network's containers.
        return Promise.all(
          listed.map(async (network) => (await engine.find(route`/networks/${network.Id}`)) ?? network),
        );
      },
    ),
    dockerFunction('inspect_network', 'Describe a network.', { ...byId, readOnly: true }, (engine, { network_id }) =>
      engine.get(route`/networks/${network_id}`),
    ),
    dockerFunction(
      'connected',
      'List the containers that run on a network.',
      { ...reading, params: { name: t.text, verbose: off } },
      async (engine, { name, verbose }) => {
        const members = Object.entries((await engine.get<Network>(route`/networks/${name}`)).Containers ?? {});
        const described = members.map(([Id, { Name, ...place }]) => [String(Name), { ...place, Id }] as const);
        return verbose ? Object.fromEntries(described) : described.map(([each]) => each);
      },
    ),
    dockerFunction(
      'create_network',
      'Create a network, with the arguments of docker_network.present.',
      {
        example: 'backend subnet=10.1.0.0/24',
        params: { name: t.text, skip_translate, ignore_collisions, validate_ip_addrs, client_timeout: clientTimeout },
        options: networkSettings,
      },
      (engine, args) =>
        engine.post('/networks/create', {
          body: { ...networkDefinition(args), Name: args.name, CheckDuplicate: true },
        }),
    ),
    dockerFunction('remove_network', 'Remove a network.', byId, (engine, { network_id }) =>
      engine.delete(route`/networks/${network_id}`).then(() => true),
    ),
    dockerFunction(
      'connect_container_to_network',
      'Connect a container to a network.',
      { example: 'web backend', params: { container: t.text, net_id: t.text }, options: endpointParameters },
      (engine, args) => connect(engine, args.container, args.net_id, endpointOf(args)).then(() => true),
    ),
    dockerFunction(
      'disconnect_container_from_network',
      'Take a container off a network.',
      { example: 'web backend', params: { container: t.text, network_id: t.text } },
      (engine, { container, network_id }) => disconnect(engine, container, network_id).then(() => true),
    ),
    dockerFunction(
      'disconnect_all_containers_from_network',
      'Take every container off a network, and list them.',
      byId,
      async (engine, { network_id }) => {
        const { Name } = await engine.get<Network>(route`/networks/${network_id}`);
        const members = await membersOf(engine, Name);
        for (const { id } of members) await disconnect(engine, id, Name);
        return members.map(({ name }) => name);
      },
    ),
    dockerFunction('volumes', 'Describe the volumes.', { readOnly: true, params: { filters } }, (engine, { filters }) =>
      engine.get('/volumes', { filters }),
    ),
    dockerFunction('inspect_volume', 'Describe a volume.', reading, (engine, { name }) => engine.get(volumePath(name))),
    dockerFunction(
      'create_volume',
      'Create a volume.',
      { ...named, params: volumeParameters },
      (engine, { name, driver, driver_opts }) => createVolume(engine, name, driver, driver_opts),
    ),
    dockerFunction('remove_volume', 'Remove a volume with its data.', named, (engine, { name }) =>
      engine.delete(volumePath(name)).then(() => true),
    ),
    dockerFunction(
      'prune',
      'Remove what is unused. Without a choice, that is all but volumes.',
      {
        example: 'images=True until=24h',
        params: {
          containers: off,
          networks: off,
          images: off,
          build: off,
          volumes: off,
          system: flag.optional().about('All but volumes.'),
        },
        options: {
          until: t.text.optional(),
          label: words.optional(),
          dangling: flag.optional().about('With False, also unused images that have a name.'),
        },
      },
      async (engine, args) => {
        const kinds = ['containers', 'images', 'networks', 'build', 'volumes'] as const;
        const isSystem = args.system ?? !kinds.some((kind) => args[kind]);
        const report: JsonObject = {};
        for (const kind of kinds) {
          // Podman has no cache of builds apart from its images.
          if (!args[kind] && (!isSystem || kind === 'volumes' || (kind === 'build' && engine.isPodman))) continue;
          const dangling = kind === 'images' && args.dangling !== undefined ? [String(args.dangling)] : undefined;
          const chosen = { until: args.until === undefined ? undefined : [args.until], label: args.label, dangling };
          report[kind] = await engine.post(`/${kind}/prune`, { query: { filters: chosen }, patience: Infinity });
        }
        return report;
      },
    ),
  ];
}
