import { defineState, planSteps, type State } from '@muster/runtime';
import { t } from '@muster/values';
import { runas, withBroker } from '../broker.ts';

export function vhostStates(): State[] {
  return [true, false].map((isWanted) =>
    defineState({
      name: `rabbitmq_vhost.${isWanted ? 'present' : 'absent'}`,
      summary: `Make sure that a RabbitMQ virtual host ${isWanted ? 'exists' : 'does not exist, nor its queues'}.`,
      params: { name: t.text, runas },
      plan: ({ name, runas }, context) =>
        withBroker(context, runas, async (broker) => {
          const exists = (await broker.definitions()).vhosts.some((vhost) => vhost.name === name);
          const step = isWanted
            ? broker.step('created', { old: '', new: name }, 'add_vhost', [name])
            : broker.step('removed', { old: name, new: '' }, 'delete_vhost', [name]);
          return planSteps(`The virtual host ${name}`, exists === isWanted ? [] : [step]);
        }),
    }),
  );
}
