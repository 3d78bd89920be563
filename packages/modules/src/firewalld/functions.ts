import { ExecutionError } from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext, flag, type Observer } from '@muster/runtime';
import { type Plain, t } from '@muster/values';
import { act, ask, wordsOf } from './daemon.ts';
import { itemsOf, parseListing } from './listings.ts';
import { LISTS, type List, unknownReference } from './lists.ts';
import { forwardRecord, forwardText } from './ports.ts';

const permanent = flag.default(true).about('Means the stored configuration, which a reload puts into effect.');
const anyZone = { zone: t.text.optional().about('By default, the default zone.'), permanent };
const oneZone = { zone: t.text, permanent };
const force_masquerade = flag.default(false).about('Also turns masquerading on.');
const restart = flag.default(true).about('Reloads afterwards.');

interface Place {
  readonly zone?: string | undefined;
  readonly permanent: boolean;
}

function optionsFor({ zone, permanent }: Place): string[] {
  return [...(permanent ? ['--permanent'] : []), ...(zone ? [`--zone=${zone}`] : [])];
}

const linesOf = (text: string): string[] => text.split('\n').filter(Boolean);
const VERBS = ['add', 'remove'] as const;
type Verb = (typeof VERBS)[number];
const doing = (verb: Verb, what: string, where = 'a zone'): string =>
  verb === 'add' ? `Add ${what} to ${where}.` : `Remove ${what} from ${where}.`;

async function edit(context: FunctionContext, place: Place, verb: Verb, list: List, item: string): Promise<string> {
  const unknown = verb === 'add' && place.permanent ? await unknownReference(context, list, [item]) : undefined;
  if (unknown) throw new ExecutionError(unknown);
  return act(context, ...optionsFor(place), `--${verb}-${list.option}=${item}`);
}

async function addMasqueraded(
  context: FunctionContext,
  args: Place & { readonly force_masquerade: boolean },
  list: List,
  item: string,
): Promise<string> {
  const output = await edit(context, args, 'add', list, item);
  if (args.force_masquerade) await act(context, ...optionsFor(args), '--add-masquerade');
  return output;
}

async function listing(context: Observer, place: Place, option: string) {
  return parseListing(await ask(context, ...optionsFor(place), option));
}

function daemonFunctions(): ExecutionFunction[] {
  const reading = (name: string, summary: string, option: string) =>
    defineFunction({ name: `firewalld.${name}`, summary, readOnly: true, run: (_, context) => ask(context, option) });
  const acting = (name: string, summary: string, option: string) =>
    defineFunction({ name: `firewalld.${name}`, summary, run: (_, context) => act(context, option) });
  const known = (name: string, what: string, option: string) =>
    defineFunction({
      name: `firewalld.${name}`,
      summary: `List the ${what} that are defined.`,
      params: { permanent },
      readOnly: true,
      run: async (args, context) => wordsOf(await ask(context, ...optionsFor(args), option)),
    });
  const manage = async (context: FunctionContext, option: string, reloads: boolean): Promise<string> => {
    const output = await act(context, '--permanent', option);
    return reloads ? act(context, '--reload') : output;
  };
  return [
    reading('version', "Give firewalld's version.", '--version'),
    reading('default_zone', 'Name the default zone.', '--get-default-zone'),
    acting('reload_rules', 'Put the stored configuration into effect, in place of the running one.', '--reload'),
    acting('make_permanent', 'Store the running configuration.', '--runtime-to-permanent'),
    known('get_zones', 'zones', '--get-zones'),
    known('get_services', 'services', '--get-services'),
    known('get_icmp_types', 'ICMP types', '--get-icmptypes'),
    defineFunction({
      name: 'firewalld.set_default_zone',
      summary: 'Make a zone the default.',
      params: { zone: t.text },
      run: ({ zone }, context) => act(context, `--set-default-zone=${zone}`),
    }),
    ...Object.entries({ new: 'Create', delete: 'Delete' }).flatMap(([action, verb]) => [
      defineFunction({
        name: `firewalld.${action}_zone`,
        summary: `${verb} a zone.`,
        params: { zone: t.text, restart },
        run: ({ zone, restart }, context) => manage(context, `--${action}-zone=${zone}`, restart),
      }),
      defineFunction({
        name: `firewalld.${action}_service`,
        summary: `${verb} the definition of a service.`,
        params: { name: t.text, restart },
        run: ({ name, restart }, context) => manage(context, `--${action}-service=${name}`, restart),
      }),
    ]),
  ];
}

function zoneListings(): ExecutionFunction[] {
  const list = (name: string, what: string, option: string, read: (output: string) => Plain = wordsOf) =>
    defineFunction({
      name: `firewalld.${name}`,
      summary: `List a zone's ${what}.`,
      params: anyZone,
      readOnly: true,
      run: async (args, context) => read(await ask(context, ...optionsFor(args), option)),
    });
  return [
    list('list_all', 'settings', '--list-all', parseListing),
    list('list_services', 'services', '--list-services'),
    list('list_ports', 'ports', '--list-ports'),
    list('list_port_fwd', 'forwarded ports', '--list-forward-ports', (output) => wordsOf(output).map(forwardRecord)),
    list('list_icmp_block', 'blocked ICMP types', '--list-icmp-blocks'),
    list('get_interfaces', 'interfaces', '--list-interfaces'),
    list('get_sources', 'sources', '--list-sources'),
    list('get_rich_rules', 'rich rules', '--list-rich-rules', linesOf),
    defineFunction({
      name: 'firewalld.list_zones',
      summary: 'List the settings of every zone.',
      params: { permanent },
      readOnly: true,
      run: (args, context) => listing(context, args, '--list-all-zones'),
    }),
    defineFunction({
      name: 'firewalld.get_masquerade',
      summary: 'Say whether a zone masquerades.',
      params: anyZone,
      readOnly: true,
      async run(args, context) {
        const [settings] = (await listing(context, args, '--list-all')).values();
        return itemsOf(settings, 'masquerade').includes('yes');
      },
    }),
  ];
}

/** The functions whose two verbs take the same arguments. */
function zoneEdits(verb: Verb): ExecutionFunction[] {
  const { zone } = oneZone;
  return [
    defineFunction({
      name: `firewalld.${verb}_service`,
      summary: doing(verb, 'a service'),
      params: { service: t.text, ...anyZone },
      run: (args, context) => edit(context, args, verb, LISTS.services, args.service),
    }),
    defineFunction({
      name: `firewalld.${verb}_masquerade`,
      summary: doing(verb, 'masquerading'),
      params: anyZone,
      run: (args, context) => act(context, ...optionsFor(args), `--${verb}-masquerade`),
    }),
    defineFunction({
      name: `firewalld.${verb}_interface`,
      summary: doing(verb, 'an interface'),
      params: { zone, interface: t.text, permanent },
      run: (args, context) => edit(context, args, verb, LISTS.interfaces, args.interface),
    }),
    defineFunction({
      name: `firewalld.${verb}_source`,
      summary: doing(verb, 'a source'),
      params: { zone, source: t.text, permanent },
      run: (args, context) => edit(context, args, verb, LISTS.sources, args.source),
    }),
    defineFunction({
      name: `firewalld.${verb}_rich_rule`,
      summary: doing(verb, 'a rich rule'),
      params: { zone, rule: t.text, permanent },
      run: (args, context) => edit(context, args, verb, LISTS.rich_rules, args.rule),
    }),
    defineFunction({
      name: verb === 'add' ? 'firewalld.block_icmp' : 'firewalld.allow_icmp',
      summary: doing(verb, 'the block of an ICMP type'),
      params: { zone, icmp: t.text, permanent },
      run: (args, context) => edit(context, args, verb, LISTS.block_icmp, args.icmp),
    }),
  ];
}

function portEdits(): ExecutionFunction[] {
  const port = { zone: t.text, port: t.text, permanent };
  const [proto, dstaddr] = [t.text.default('tcp'), t.text.default('')];
  const forward = { zone: t.text, src: t.text, dest: t.text, proto, dstaddr, permanent };
  const textOf = (args: Record<'src' | 'dest' | 'proto' | 'dstaddr', string>): string =>
    forwardText(args.src, args.dest, args.proto, args.dstaddr);
  return [
    defineFunction({
      name: 'firewalld.add_port',
      summary: doing('add', 'a port'),
      params: { ...port, force_masquerade },
      example: 'public 443/tcp',
      run: (args, context) => addMasqueraded(context, args, LISTS.ports, args.port),
    }),
    defineFunction({
      name: 'firewalld.remove_port',
      summary: doing('remove', 'a port'),
      params: port,
      run: (args, context) => edit(context, args, 'remove', LISTS.ports, args.port),
    }),
    defineFunction({
      name: 'firewalld.add_port_fwd',
      summary: doing('add', 'a forwarded port'),
      params: { ...forward, force_masquerade },
      example: 'public 80 8080',
      run: (args, context) => addMasqueraded(context, args, LISTS.port_fwd, textOf(args)),
    }),
    defineFunction({
      name: 'firewalld.remove_port_fwd',
      summary: doing('remove', 'a forwarded port'),
      params: forward,
      run: (args, context) => edit(context, args, 'remove', LISTS.port_fwd, textOf(args)),
    }),
  ];
}

function serviceFunctions(): ExecutionFunction[] {
  const service = t.text;
  const where = 'the definition of a service';
  return [
    ...['ports', 'protocols'].map((what) =>
      defineFunction({
        name: `firewalld.get_service_${what}`,
        summary: `List the ${what} of a service.`,
        params: { service },
        readOnly: true,
        run: async ({ service }, context) =>
          wordsOf(await ask(context, '--permanent', `--service=${service}`, `--get-${what}`)),
      }),
    ),
    ...VERBS.flatMap((verb) => [
      defineFunction({
        name: `firewalld.${verb}_service_port`,
        summary: doing(verb, 'a port', where),
        params: { service, port: t.text },
        run: ({ service, port }, context) =>
          act(context, '--permanent', `--service=${service}`, `--${verb}-port=${port}`),
      }),
      defineFunction({
        name: `firewalld.${verb}_service_protocol`,
        summary: doing(verb, 'a protocol', where),
        params: { service, protocol: t.text },
        run: ({ service, protocol }, context) =>
          act(context, '--permanent', `--service=${service}`, `--${verb}-protocol=${protocol}`),
      }),
    ]),
  ];
}

export function firewalldFunctions(): ExecutionFunction[] {
  return [...daemonFunctions(), ...zoneListings(), ...VERBS.flatMap(zoneEdits), ...portEdits(), ...serviceFunctions()];
}
