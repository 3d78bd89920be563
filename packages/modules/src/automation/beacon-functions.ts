import {
  complaintOfBeacon,
  defineFunction,
  Entries,
  type ExecutionFunction,
  type FunctionContext,
  flag,
} from '@muster/runtime';
import { dict, dumpYaml, equals, type Plain, str, t, type Value } from '@muster/values';
import { persist } from './schedule-functions.ts';

export function beaconFunctions(): ExecutionFunction[] {
  const options = { persist, test: t.boolean.default(false) };
  const named = { example: 'load', params: { name: t.text }, options };
  const withData = {
    example: "memusage '[{percent: 90%}, {interval: 60}]'",
    params: { name: t.text, beacon_data: t.any },
    options,
  };
  const missing = (name: string): Plain => ({ result: false, comment: `There is no beacon ${name}.` });
  const done = async (test: boolean, comment: string, act: () => Promise<void>): Promise<Plain> => {
    if (!test) await act();
    return { result: true, comment: test ? `Not done, since this is a test: ${comment}` : comment };
  };
  const setting = async (
    verb: string,
    bound: { name: string; beacon_data: Value; test: boolean; persist: boolean },
    context: FunctionContext,
  ): Promise<Plain> => {
    const complaint = await complaintOfBeacon(context, bound.name, bound.beacon_data);
    if (complaint !== undefined)
      return { result: false, comment: `The settings of the beacon ${bound.name} are not valid: ${complaint}` };
    return done(bound.test, `${verb} the beacon ${bound.name}`, () =>
      beaconsOf(context).set(bound.name, bound.beacon_data, bound.persist),
    );
  };
  const beaconsOf = (context: FunctionContext): Entries => new Entries(context, 'beacons');
  const switching = (verb: 'enable' | 'disable'): ExecutionFunction[] => [
    defineFunction({
      name: `beacons.${verb}_beacon`,
      summary: `Switch a beacon ${verb === 'enable' ? 'on' : 'off'}.`,
      ...named,
      run({ name, test, persist }, context) {
        const entries = beaconsOf(context);
        return entries.all.has(name)
          ? done(test, `${verb}d the beacon ${name}`, () => entries.switch(name, verb === 'enable', persist))
          : missing(name);
      },
    }),
    defineFunction({
      name: `beacons.${verb}`,
      summary: `Switch all beacons ${verb === 'enable' ? 'on' : 'off'}.`,
      options,
      run: ({ test, persist }, context) =>
        done(test, `${verb}d beacons`, () => beaconsOf(context).switch('enabled', verb === 'enable', persist)),
    }),
  ];
  return [
    ...switching('enable'),
    ...switching('disable'),
    defineFunction({
      name: 'saltutil.refresh_beacons',
      summary: 'Have the daemon read its beacons again, and take up the custom ones that have been synced.',
      run: (_, { services }) => services.daemon.refreshAutomation().then(() => true),
    }),
    defineFunction({
      name: 'beacons.list',
      summary: 'Give the beacons that are set up.',
      params: { return_yaml: flag.default(true), include_pillar: flag.default(true), include_opts: flag.default(true) },
      run({ return_yaml, include_pillar, include_opts }, context) {
        const { all, own } = beaconsOf(context);
        const beacons = new Map([...all].filter(([name]) => (own.has(name) ? include_opts : include_pillar)));
        return return_yaml ? dumpYaml(dict({ beacons }), { flow: false }) : beacons;
      },
    }),
    defineFunction({
      name: 'beacons.list_available',
      summary: 'List the kinds of beacon.',
      params: { return_yaml: flag.default(true) },
      run({ return_yaml }, { tables }) {
        const beacons = [...tables.beacons().keys()].sort();
        return return_yaml ? dumpYaml(dict({ beacons }), { flow: false }) : beacons;
      },
    }),
    defineFunction({
      name: 'beacons.add',
      summary: 'Add a beacon.',
      ...withData,
      run(bound, context) {
        const entries = beaconsOf(context);
        return entries.all.has(bound.name)
          ? { result: true, comment: `The beacon ${bound.name} exists already. beacons.modify changes it.` }
          : setting('added', bound, context);
      },
    }),
    defineFunction({
      name: 'beacons.modify',
      summary: "Replace a beacon's settings.",
      ...withData,
      run(bound, context) {
        const entries = beaconsOf(context);
        const old = entries.all.get(bound.name);
        if (old === undefined) return missing(bound.name);
        return equals(old, bound.beacon_data)
          ? { result: true, comment: `${bound.name} has these settings.` }
          : setting('modified', bound, context);
      },
    }),
    defineFunction({
      name: 'beacons.delete',
      summary: 'Remove a beacon.',
      ...named,
      run({ name, test, persist }, context) {
        const entries = beaconsOf(context);
        if (!entries.all.has(name)) return { result: true, comment: `There is no beacon ${name}.` };
        return done(test, `removed the beacon ${name}`, () => entries.remove([name], persist));
      },
    }),
    defineFunction({
      name: 'beacons.reset',
      summary: "Remove every beacon but the pillar's.",
      options,
      run({ test, persist }, context) {
        const entries = beaconsOf(context);
        return done(test, 'removed the beacons', () => entries.remove([...entries.own.keys()].map(str), persist));
      },
    }),
    defineFunction({
      name: 'beacons.save',
      summary: 'Keep the changes that were made with persist=False.',
      options,
      run: ({ test }, context) => done(test, 'saved', () => beaconsOf(context).save()),
    }),
  ];
}
