import { defineState, planSteps, type State, withheld } from '@muster/runtime';
import { type Dict, equals, isDict, t } from '@muster/values';
import { runas, withBroker } from '../broker.ts';
import { UPSTREAM, upstreamEntry, upstreamParameters, upstreamsOf, upstreamValue } from '../definitions.ts';

/** The entries that `other` lacks or has otherwise, if any. */
function apartFrom(own: Dict, other: Dict): Dict | undefined {
  const entries = [...own].filter(([key, value]) => !equals(value, other.get(key) ?? null));
  return entries.length > 0 ? new Map(entries) : undefined;
}

export function upstreamStates(): State[] {
  return [
    defineState({
      name: 'rabbitmq_upstream.present',
      summary: 'Make sure that a federation upstream exists in the default virtual host.',
      params: { name: t.text, ...upstreamParameters, runas },
      plan: (args, context) =>
        withBroker(context, args.runas, async (broker) => {
          const [found, value] = [upstreamsOf(await broker.definitions()).get(args.name), upstreamValue(args)];
          // The old address has a password too.
          if (isDict(found)) withheld(context, found.get('uri') ?? null);
          return planSteps(
            `The upstream ${args.name}`,
            equals(found ?? null, value)
              ? []
              : [
                  {
                    verb: found ? 'changed' : 'created',
                    changes: isDict(found)
                      ? { old: apartFrom(found, value), new: apartFrom(value, found) }
                      : { old: null, new: value },
                    apply: (acting) => broker.define(acting, { parameters: [upstreamEntry(args.name, value)] }),
                  },
                ],
          );
        }),
    }),
    defineState({
      name: 'rabbitmq_upstream.absent',
      summary: 'Make sure that a federation upstream does not exist in the default virtual host.',
      params: { name: t.text, runas },
      plan: ({ name, runas }, context) =>
        withBroker(context, runas, async (broker) => {
          const step = broker.step('removed', { old: name, new: null }, 'clear_parameter', [UPSTREAM, name]);
          return planSteps(
            `The upstream ${name}`,
            upstreamsOf(await broker.definitions()).has(name) ? [step] : [],
            `There is no upstream ${name}`,
          );
        }),
    }),
  ];
}
