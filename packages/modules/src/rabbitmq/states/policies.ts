import { defineState, planSteps, type State } from '@muster/runtime';
import { equals, t } from '@muster/values';
import { type Definitions, runas, withBroker, withoutVhost } from '../broker.ts';
import { policyDefinition, priority, shownPolicy } from '../definitions.ts';

const vhost = t.text.default('/');

function policyIn({ policies }: Definitions, vhost: string, name: string) {
  return policies.find((policy) => policy.vhost === vhost && policy.name === name);
}

export function policyStates(): State[] {
  return [
    defineState({
      name: 'rabbitmq_policy.present',
      summary: 'Make sure that a RabbitMQ policy exists.',
      params: {
        name: t.text,
        pattern: t.text,
        definition: policyDefinition,
        priority,
        vhost,
        runas,
        apply_to: t.text.optional().about('Such as queues or exchanges. A new policy applies to all.'),
      },
      plan: ({ name, pattern, definition, priority, vhost, runas, apply_to }, context) =>
        withBroker(context, runas, async (broker) => {
          const present = await broker.definitions();
          const found = policyIn(present, vhost, name);
          const entry = {
            vhost,
            name,
            pattern,
            definition,
            priority,
            'apply-to': apply_to ?? found?.['apply-to'] ?? 'all',
          };
          const differing = Object.entries({
            Pattern: found?.pattern !== pattern,
            Definition: !equals(found?.definition ?? null, definition),
            Applyto: found?.['apply-to'] !== entry['apply-to'],
            Priority: found?.priority !== priority,
          }).flatMap(([field, differs]) => (differs ? [field] : []));
          return (
            withoutVhost(present, [vhost]) ??
            planSteps(
              `The policy ${name}`,
              differing.length === 0
                ? []
                : [
                    {
                      verb: found ? 'changed' : 'created',
                      changes: found ? { old: shownPolicy(found), new: differing } : { old: {}, new: name },
                      apply: (acting) => broker.define(acting, { policies: [entry] }),
                    },
                  ],
            )
          );
        }),
    }),
    defineState({
      name: 'rabbitmq_policy.absent',
      summary: 'Make sure that a RabbitMQ policy does not exist.',
      params: { name: t.text, vhost, runas },
      plan: ({ name, vhost, runas }, context) =>
        withBroker(context, runas, async (broker) => {
          const step =
            policyIn(await broker.definitions(), vhost, name) &&
            broker.step('removed', { old: name, new: '' }, 'clear_policy', [name], [`--vhost=${vhost}`]);
          return planSteps(`The policy ${name}`, [step], `There is no policy ${name}`);
        }),
    }),
  ];
}
