import { defineState, flag, planSteps, type State } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { runas, withBroker } from '../broker.ts';

function joining(name: string): State {
  return defineState({
    name,
    summary: "Make sure that this node is in another's cluster. A node that joins loses its own data.",
    params: {
      name: t.text,
      host: t.text,
      user: t.text.default('rabbit'),
      ram_node: flag.optional(),
      runas: runas.default('root').ifEmpty('root'),
    },
    plan: ({ host, user, ram_node = false, runas }, context) =>
      withBroker(context, runas, async (broker) => {
        const node = `${user}@${host}`;
        if ((await broker.nodes()).includes(node)) return unchanged(`This node is in the cluster of ${node}`);
        return planSteps(`The cluster of ${node}`, [
          {
            verb: 'joined',
            changes: { old: '', new: node },
            apply: async (acting) => void (await broker.join(acting, node, ram_node)),
          },
        ]);
      }),
  });
}

function switching(isOn: boolean): State {
  const verb = isOn ? 'enabled' : 'disabled';
  return defineState({
    name: `rabbitmq_plugin.${verb}`,
    summary: `Make sure that a RabbitMQ plugin is ${verb}.`,
    params: { name: t.text, runas },
    plan: ({ name, runas }, context) =>
      withBroker(context, runas, async (broker) => {
        const status = (await broker.plugins()).get(name);
        if (isOn && !status) return blocked(`RabbitMQ has no plugin ${name}`);
        if (isOn === (status !== undefined && status !== 'not_enabled'))
          return unchanged(`The plugin ${name} is ${verb}`);
        const changes = isOn ? { old: '', new: name } : { old: name, new: '' };
        return planSteps(`The plugin ${name}`, [broker.step(verb, changes, isOn ? 'enable' : 'disable', [name])]);
      }),
  });
}

export function nodeStates(): State[] {
  return [switching(true), switching(false), joining('rabbitmq_cluster.joined'), joining('rabbitmq_cluster.join')];
}
