import { ExecutionError } from '@muster/host';
import {
  complaintOfBeacon,
  defineState,
  Entries,
  type EntryKind,
  EntryListing,
  each,
  flag,
  moot,
  type Plan,
  type PlanContext,
  planSteps,
  readBeacon,
  routine,
  type State,
  unsupported,
  unused,
} from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { type Dict, dict, equals, isDict, isList, isSwitchedOn, t, type Value } from '@muster/values';
import { jobSpec, offline, persist } from './schedule-functions.ts';

function statesFor(
  module: string,
  kind: EntryKind,
  noun: string,
  entryOf: (name: string, settings: Dict, context: PlanContext) => Value,
): State[] {
  const saltOnly = {
    save: flag.optional().ifEmpty(false).about('False means persist: False.'),
    timeout: moot('It says how long Salt waits for its daemon.'),
    ...each('include_pillar include_opts', unsupported(true)),
  };
  const params = { name: t.text, persist, offline, ...(kind === 'beacons' ? saltOnly : { save: unused }) };
  const common = {
    params: params as Pick<typeof params, 'name' | 'persist'> & Pick<typeof saltOnly, 'save'>,
    keywords: true,
  };
  const lasts = (args: { persist: boolean; save?: unknown }): boolean =>
    args.persist && (kind !== 'beacons' || args.save !== false);
  const switching = (verb: 'enabled' | 'disabled'): State =>
    defineState({
      ...common,
      name: `${module}.${verb}`,
      summary: `Make sure that a ${noun} is ${verb}.`,
      plan({ name, ...keeping }, context): Plan {
        const entries = new EntryListing(context, kind);
        if (!entries.all.has(name)) return blocked(`There is no ${noun} ${name}`);
        if (entries.isEnabled(name) === (verb === 'enabled')) return unchanged(`The ${noun} ${name} is ${verb}`);
        return planSteps(`The ${noun} ${name}`, [
          {
            verb,
            changes: { [name]: verb },
            apply: (acting) => new Entries(acting, kind).switch(name, verb === 'enabled', lasts(keeping)),
          },
        ]);
      },
    });
  return [
    switching('enabled'),
    switching('disabled'),
    defineState({
      ...common,
      name: `${module}.present`,
      summary: `Make sure that a ${noun} exists. Further arguments are its settings.`,
      plan({ name, keywords, ...keeping }, context) {
        const [entries, wanted] = [new EntryListing(context, kind), entryOf(name, keywords, context)];
        const old = entries.all.get(name);
        // The order of a beacon's settings means nothing.
        const merged = (entry: Value): Value =>
          isList(entry) ? new Map(entry.filter(isDict).flatMap((part) => [...part])) : entry;
        if (old !== undefined && equals(merged(old), merged(wanted)))
          return unchanged(`The ${noun} ${name} has these settings`);
        return planSteps(`The ${noun} ${name}`, [
          {
            verb: old === undefined ? 'added' : 'modified',
            changes: { [name]: old === undefined ? 'added' : { old, new: wanted } },
            async apply(acting) {
              const complaint = kind === 'beacons' ? await complaintOfBeacon(acting, name, wanted) : undefined;
              if (complaint !== undefined) throw new ExecutionError(`its settings are not valid: ${complaint}`);
              await new Entries(acting, kind).set(name, wanted, lasts(keeping));
            },
          },
        ]);
      },
    }),
    defineState({
      ...common,
      name: `${module}.absent`,
      summary: `Make sure that a ${noun} does not exist.`,
      plan({ name, ...keeping }, context) {
        const entries = new EntryListing(context, kind);
        if (!entries.all.has(name)) return unchanged(`There is no ${noun} ${name}`);
        return planSteps(`The ${noun} ${name}`, [
          {
            verb: 'removed',
            changes: { [name]: 'removed' },
            apply: (acting) => new Entries(acting, kind).remove([name], lasts(keeping)),
          },
        ]);
      },
    }),
  ];
}

export function automationStates(): State[] {
  const sending = { params: { name: t.text.about("The event's tag."), data: t.dict.default(dict()) }, keywords: true };
  const planEvent = ({ name, data, keywords }: { name: string; data: Dict; keywords: Dict }): Plan => {
    const kwargs = new Map([...keywords].map(([key, value]) => [String(key), value]));
    const changes = kwargs.has('show_changed') && !isSwitchedOn(kwargs.get('show_changed')) ? {} : { tag: name, data };
    kwargs.delete('show_changed');
    return routine(
      planSteps(`The event ${name}`, [
        {
          verb: 'sent',
          changes,
          async apply(acting) {
            await acting.call('event.send', { args: [name, data], kwargs });
          },
        },
      ]),
    );
  };
  return [
    ...statesFor('schedule', 'schedule', 'scheduled job', (name, settings, context) =>
      jobSpec(context, name, settings),
    ),
    ...statesFor('beacon', 'beacons', 'beacon', (name, settings, context) => {
      const entry = [...settings].map((setting): Dict => new Map([setting]));
      readBeacon(name, entry, context.beacons());
      return entry;
    }),
    defineState({
      ...sending,
      name: 'event.send',
      summary: "Put an event on the master's bus.",
      plan: planEvent,
      react: planEvent,
    }),
    defineState({
      ...sending,
      name: 'event.wait',
      summary: 'The same, when a watched state changes.',
      plan: () => unchanged('No watched state changed'),
      react: planEvent,
    }),
  ];
}
