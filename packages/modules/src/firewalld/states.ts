import {
  blankable,
  defineState,
  flag,
  type NamedStep,
  type Observer,
  oneOrMore,
  type Plan,
  planSteps,
  type State,
} from '@muster/runtime';
import { blocked } from '@muster/states';
import { type Plain, t } from '@muster/values';
import { act, ask, checkSyntax, configure, withoutDaemon, wordsOf } from './daemon.ts';
import { itemsOf, type Settings, settingsByName } from './listings.ts';
import { type Difference, differenceOf, has, LISTS, PROTOCOLS, unknownReference } from './lists.ts';

/** It becomes the name of a file. */
const name = t.text.refined('a name of letters, digits and _ + . -', (text) =>
  /^[\w+][\w+.-]*$/.test(text) ? text : undefined,
);
const items = blankable(oneOrMore);
const prune = flag.default(false).about('Removes those that are not listed.');

type Edit = Pick<Difference, 'commands' | 'changes'>;

/** All edits are one step, since they take effect together or not at all. */
function configuration(
  kind: 'zone' | 'service',
  name: string,
  isNew: boolean,
  edits: readonly Edit[],
): NamedStep | undefined {
  const commands = edits.flatMap((edit) => edit.commands).map((options) => [`--${kind}=${name}`, ...options]);
  if (isNew) commands.unshift([`--new-${kind}=${name}`]);
  if (commands.length === 0) return undefined;
  return {
    verb: isNew ? 'created' : 'configured',
    changes: Object.assign({}, ...edits.map((edit) => edit.changes)),
    apply: (acting) => configure(acting, `${kind}s/${name}`, commands),
  };
}

const remark = (changes: Record<string, Plain>): Edit => ({ commands: [], changes });

function masquerading(settings: Settings | undefined, wanted: boolean | undefined): Edit[] {
  const old = itemsOf(settings, 'masquerade').includes('yes');
  if (wanted === undefined || wanted === old) return [];
  const masquerade = { old, new: `Masquerading successfully ${wanted ? 'set' : 'disabled'}.` };
  return [{ commands: [[wanted ? '--add-masquerade' : '--remove-masquerade']], changes: { masquerade } }];
}

/** What an earlier state would have to supply, or to free, before these items can be added. */
async function obstacleTo(
  context: Observer,
  zones: Map<string, Settings>,
  { list, added }: Difference,
): Promise<Plan | undefined> {
  if (list.needsParsing) {
    await checkSyntax(
      context,
      added.map((item) => `--query-${list.option}=${item}`),
    );
  }
  for (const [zone, settings] of list.isExclusive ? zones : []) {
    const taken = added.find((item) => has(context.host, list, item, itemsOf(settings, list.setting)));
    if (taken) return blocked(`The ${list.option} ${taken} belongs to the zone ${zone}`);
  }
  const unknown = await unknownReference(context, list, added);
  return unknown === undefined ? undefined : blocked(unknown);
}

async function defaultStep(context: Observer, name: string): Promise<NamedStep | undefined> {
  const old = await ask(context, '--get-default-zone');
  if (old === name) return undefined;
  return {
    verb: 'made the default',
    changes: { default: { old, new: name } },
    apply: async (acting) => void (await act(acting, `--set-default-zone=${name}`)),
  };
}

export function firewalldStates(): State[] {
  return [
    defineState({
      name: 'firewalld.present',
      summary: 'Make sure that a zone exists and has these settings, permanently and now.',
      params: {
        name,
        block_icmp: items,
        prune_block_icmp: prune,
        default: flag.default(false).about('Makes it the default zone.'),
        masquerade: flag.optional().ifEmpty(undefined).about('If it is left out, masquerading stays as it is.'),
        ports: items.about('Each is PORT/PROTOCOL or FIRST-LAST/PROTOCOL.'),
        prune_ports: prune,
        port_fwd: items.about('Each is PORT:TO_PORT:PROTOCOL, and may end in :ADDRESS.'),
        prune_port_fwd: prune,
        services: items,
        prune_services: prune,
        interfaces: items,
        prune_interfaces: prune,
        sources: items,
        prune_sources: prune,
        rich_rules: items,
        prune_rich_rules: prune,
      },
      async plan(args, context) {
        const { name } = args;
        const absent = await withoutDaemon(context);
        if (absent) return absent;
        const zones = settingsByName(await ask(context, '--permanent', '--list-all-zones'));
        const settings = zones.get(name);
        const differences = (Object.keys(LISTS) as (keyof typeof LISTS)[]).map((key) =>
          differenceOf(context.host, LISTS[key], settings, args[key] ?? [], args[`prune_${key}`]),
        );
        for (const difference of differences) {
          const obstacle = await obstacleTo(context, zones, difference);
          if (obstacle) return obstacle;
        }
        const creation = settings ? [] : [remark({ [name]: { old: [...zones.keys()], new: name } })];
        const edits = [...creation, ...differences, ...masquerading(settings, args.masquerade)];
        return planSteps(`The zone ${name}`, [
          configuration('zone', name, !settings, edits),
          args.default ? await defaultStep(context, name) : undefined,
        ]);
      },
    }),
    defineState({
      name: 'firewalld.service',
      summary: 'Make sure that a service is defined with exactly these ports and protocols.',
      params: { name, ports: items, protocols: items },
      async plan({ name, ports = [], protocols = [] }, context) {
        const absent = await withoutDaemon(context);
        if (absent) return absent;
        const isNew = !wordsOf(await ask(context, '--permanent', '--get-services')).includes(name);
        const listing = isNew ? '' : await ask(context, '--permanent', `--info-service=${name}`);
        const settings = settingsByName(listing).get(name);
        const edits: Edit[] = [
          differenceOf(context.host, LISTS.ports, settings, ports, true),
          differenceOf(context.host, PROTOCOLS, settings, protocols, true),
        ];
        // Salt's `changes` have no key for a new service, so one without ports would seem to have changed nothing.
        if (isNew && ports.length + protocols.length === 0) edits.push(remark({ [name]: { old: '', new: name } }));
        return planSteps(`The service ${name}`, [configuration('service', name, isNew, edits)]);
      },
    }),
  ];
}
