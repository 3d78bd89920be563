import type { Domain } from '@muster/runtime';
import { rabbitmqFunctions } from './functions.ts';
import { nodeStates } from './states/node.ts';
import { policyStates } from './states/policies.ts';
import { upstreamStates } from './states/upstreams.ts';
import { userStates } from './states/users.ts';
import { vhostStates } from './states/vhosts.ts';

/** RabbitMQ, through rabbitmqctl and rabbitmq-plugins. */
export const rabbitmqDomain: Domain = {
  functions: rabbitmqFunctions,
  states: () => [...userStates(), ...vhostStates(), ...policyStates(), ...upstreamStates(), ...nodeStates()],
};
