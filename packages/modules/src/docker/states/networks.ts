import { ExecutionError } from '@muster/host';
import { defineState, flag, type NamedStep, planSteps, type State } from '@muster/runtime';
import { failed, type StepResult, unchanged } from '@muster/states';
import { messageOf, t } from '@muster/values';
import { type Container, findContainer, nameOf } from '../containers.ts';
import { connect, disconnect, isConnected, samePlace } from '../endpoints.ts';
import { type ActingEngine, type Engine, type JsonObject, route, withEngine } from '../engine.ts';
import { words } from '../forms.ts';
import {
  askedOfNetwork,
  findNetwork,
  type Member,
  membersOf,
  type Network,
  type NetworkDefinition,
  networkChanges,
  networkDefinition,
  networkParameters,
} from '../networks.ts';
import { forget, recalled, remember } from '../records.ts';

/** They cannot be removed, so their containers must not be taken off them in the attempt. */
const BUILT_IN = ['bridge', 'host', 'none', 'podman'];

/** Podman derives the id from the name, and gives the time of the network's file. */
const identityOf = ({ Id, Created }: Network): string => `${Id} ${Created}`;

const namesOf = (members: readonly Member[]): string[] | undefined =>
  members.length > 0 ? members.map(({ name }) => name) : undefined;

const warningOf = (warnings: string[]): StepResult => (warnings.length > 0 ? { warnings } : {});

async function make(engine: ActingEngine, Name: string, definition: NetworkDefinition): Promise<void> {
  await engine.post('/networks/create', { body: { ...definition, Name, CheckDuplicate: true } });
}

/** Podman stores these two under names of its own, and drops Docker's other options without a word. */
const PODMAN_TAKES = ['com.docker.network.bridge.name', 'com.docker.network.driver.mtu'];

/** Gives a warning if the engine has not taken every option. */
async function makeAndRemember(engine: ActingEngine, name: string, definition: NetworkDefinition): Promise<string[]> {
  await make(engine, name, definition);
  const made = await engine.get<Network>(route`/networks/${name}`);
  await remember(engine.runtime, `network ${name}`, identityOf(made), askedOfNetwork(definition));
  const dropped = Object.keys(definition.Options ?? {}).filter(
    (key) => made.Options?.[key] === undefined && !(engine.isPodman && PODMAN_TAKES.includes(key)),
  );
  return dropped.length > 0 ? [`The engine has ignored the options ${dropped.join(', ')}`] : [];
}

/** Gives a warning for each container that could not keep its address. */
async function rejoin(engine: ActingEngine, network: string, members: readonly Member[]): Promise<string[]> {
  const [warnings, errors]: [string[], string[]] = [[], []];
  for (const { id, name, endpoint } of members) {
    const place = samePlace(engine, id, endpoint);
    try {
      if (await isConnected(engine, id, network)) continue;
      await connect(engine, id, network, place).catch(async (error) => {
        if (!place.IPAMConfig) throw error;
        await connect(engine, id, network, { ...place, IPAMConfig: undefined });
        warnings.push(`${name} has a new address: ${messageOf(error)}`);
      });
    } catch (error) {
      errors.push(`${name} could not be connected again: ${messageOf(error)}`);
    }
  }
  if (errors.length > 0) throw new ExecutionError(errors.join('\n'));
  return warnings;
}

/** If the network cannot be removed, its containers are put back on it. */
async function dissolve(engine: ActingEngine, network: Network, members: readonly Member[]): Promise<void> {
  try {
    for (const { id } of members) await disconnect(engine, id, network.Name);
    await engine.delete(route`/networks/${network.Name}`);
  } catch (error) {
    await rejoin(engine, network.Name, members);
    throw error;
  }
}

interface Remaking {
  readonly old: Network;
  readonly definition: NetworkDefinition;
  readonly members: readonly Member[];
  readonly staying: readonly Member[];
  readonly differences: JsonObject;
}

function remaking(looking: Engine, { old, definition, members, staying, differences }: Remaking): NamedStep {
  const name = old.Name;
  const remade = {
    [name]: differences,
    recreated: true,
    disconnected: namesOf(members.filter((each) => !staying.includes(each))),
  };
  return {
    verb: 'made anew',
    changes: { ...remade, reconnected: namesOf(staying) },
    async apply(acting): Promise<StepResult> {
      const engine = looking.actingFor(acting);
      await dissolve(engine, old, members);
      let ignored: string[];
      try {
        ignored = await makeAndRemember(engine, name, definition);
      } catch (error) {
        const { Driver, Options, Internal, Labels, EnableIPv6, Attachable, Ingress, IPAM } = old;
        await make(engine, name, { Driver, Options, Internal, Labels, EnableIPv6, Attachable, Ingress, IPAM });
        await rejoin(engine, name, members);
        throw new ExecutionError(
          `The network ${name} was put back as it was, since the new one was refused: ${messageOf(error)}`,
        );
      }
      return rejoin(engine, name, staying).then(
        (moved) => warningOf([...ignored, ...moved]),
        (error) => ({ result: false, comment: messageOf(error), changes: remade }),
      );
    },
  };
}

function joining(engine: Engine, network: string, containers: readonly Container[]): NamedStep[] {
  // The steps' changes are merged, so each lists those before it too.
  return containers.map(({ Id }, index) => ({
    verb: 'given its containers',
    changes: { connected: containers.slice(0, index + 1).map(nameOf) },
    apply: (acting) => connect(engine.actingFor(acting), Id, network, {}),
  }));
}

export function networkStates(): State[] {
  return [
    defineState({
      name: 'docker_network.present',
      summary: 'Make sure that a network exists with these settings. It is made anew if they differ.',
      params: {
        name: t.text,
        containers: words
          .optional()
          .about('Running containers to connect. Only these are on a network that is made anew.'),
        reconnect: flag.default(true).about('Without containers, a network that is made anew gets its old ones back.'),
        ...networkParameters,
      },
      plan(args, context) {
        const { name, containers, reconnect } = args;
        const definition = networkDefinition(args);
        return withEngine(context, async (engine) => {
          const old = await findNetwork(engine, name);
          const found = await Promise.all((containers ?? []).map((each) => findContainer(engine, each)));
          const wanted = found.filter((each) => each !== undefined);
          const warnings = (containers ?? [])
            .filter((_, index) => !found[index]?.State.Running)
            .map((each) => `The container ${each} is not running`);
          const newcomers = wanted.filter(
            ({ State, NetworkSettings }) => State.Running && !(old && NetworkSettings.Networks?.[name]),
          );
          const differences = old
            ? networkChanges(old, definition, recalled(context, `network ${name}`, identityOf(old)), engine.isPodman)
            : {};
          let making: NamedStep | undefined;
          if (!old)
            making = {
              verb: 'created',
              changes: { created: true },
              apply: async (acting) => warningOf(await makeAndRemember(engine.actingFor(acting), name, definition)),
            };
          else if (Object.keys(differences).length > 0) {
            if (BUILT_IN.includes(name))
              return failed(`The network ${name} is the engine's own, and cannot be changed`);
            const members = await membersOf(engine, name);
            const staying = members.filter(({ id }) => (containers ? wanted.some(({ Id }) => Id === id) : reconnect));
            making = remaking(engine, { old, definition, members, staying, differences });
          }
          const plan = planSteps(`The network ${name}`, [making, ...joining(engine, name, newcomers)]);
          return warnings.length > 0 ? { ...plan, warnings } : plan;
        });
      },
    }),
    defineState({
      name: 'docker_network.absent',
      summary: 'Make sure that a network does not exist. Its containers are disconnected.',
      params: { name: t.text },
      plan: ({ name }, context) =>
        withEngine(context, async (engine) => {
          const network = await findNetwork(engine, name);
          if (!network) return unchanged(`There is no network ${name}`);
          if (BUILT_IN.includes(network.Name))
            return failed(`The network ${name} is the engine's own, and cannot be removed`);
          const members = await membersOf(engine, network.Name);
          return planSteps(`The network ${name}`, [
            {
              verb: 'removed',
              changes: { disconnected: namesOf(members), removed: true },
              async apply(acting) {
                await dissolve(engine.actingFor(acting), network, members);
                await forget(acting, `network ${name}`);
              },
            },
          ]);
        }),
    }),
  ];
}
