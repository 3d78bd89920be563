import { oneWord, runTool } from '@muster/host';
import {
  blankable,
  defineState,
  flag,
  localSource,
  type NamedStep,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
  unsupported,
  withoutTool,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { isDict, isList, type Schema, t, type Value } from '@muster/values';
import { booleanName, onOrOff, policyBooleans, type Switch, settingBooleans } from './booleans.ts';
import { CONFIG, configuredMode, type Mode, modeName, reachableMode, runningMode, setMode } from './mode.ts';
import { LOCAL_PRIORITY, moduleIn, moduleState, policyModules } from './modules.ts';

function planMode(wanted: Mode, { host }: PlanContext): Plan {
  const [running, reachable] = [runningMode(host), reachableMode(host, wanted)];
  if (!host.exists(CONFIG))
    return wanted === 'Disabled' && running === wanted
      ? unchanged('SELinux is not installed')
      : blocked(`There is no ${CONFIG}`);
  const configured = configuredMode(host) ?? null;
  const later = reachable === wanted ? '' : ` at the next boot, and is ${reachable} until then`;
  // Nothing is confined while SELinux is off, so a state that asks for it has not got what it asked for.
  const isShort = reachable === 'Disabled' && wanted !== 'Disabled';
  const outcome = `SELinux is set to be ${wanted}${later}`;
  if (running === reachable && configured === wanted) return isShort ? failed(outcome) : unchanged(outcome);
  const changes = running === reachable ? { old: configured, new: wanted } : { old: running, new: reachable };
  return planSteps('SELinux', [
    {
      verb: `set to be ${wanted}${later}`,
      changes,
      async apply(acting) {
        await setMode(acting.host, wanted);
        return isShort ? { result: false, changes, comment: outcome } : {};
      },
    },
  ]);
}

/** A name alone takes the state's `value`. */
const severalBooleans: Schema<[Value, Value | undefined][]> = t.custom(
  'a dictionary of booleans, or a list of their names and such dictionaries',
  (given) => {
    if (!isDict(given) && !isList(given)) return undefined;
    return (isList(given) ? given : [given]).flatMap((item): [Value, Value | undefined][] =>
      isDict(item) ? [...item] : [[item, undefined]],
    );
  },
);

async function planBooleans(wanted: Map<string, Switch>, persist: boolean, context: PlanContext): Promise<Plan> {
  const held = await policyBooleans(context);
  const changes = new Map<string, Record<'old' | 'new', string | string[]>>();
  for (const [name, value] of wanted) {
    const { State, Default } = held.get(name) ?? {};
    if (State === undefined || Default === undefined) return blocked(`The policy has no boolean ${name}`);
    if (State === value && (Default === value || !persist)) continue;
    changes.set(name, persist ? { old: [State, Default], new: [value, value] } : { old: State, new: value });
  }
  if (changes.size === 0) return unchanged(`As they should be: ${[...wanted.keys()].join(', ')}`);
  if (!persist && runningMode(context.host) === 'Disabled')
    return failed('SELinux is disabled, so a boolean can be set only with persist: True');
  const command = settingBooleans(new Map([...wanted].filter(([name]) => changes.has(name))), persist);
  return planSteps([...changes.keys()].join(', '), [
    {
      verb: 'set',
      changes: Object.fromEntries(changes),
      apply: async (acting) => void (await runTool(acting, command)),
    },
  ]);
}

function moduleStep(verb: string, name: string, [old, now]: [string, string], option: string): NamedStep {
  return {
    verb,
    changes: { [name]: { old, new: now } },
    apply: async (acting) => void (await runTool(acting, ['semodule', option])),
  };
}

async function planRemoval(name: string, context: PlanContext): Promise<Plan> {
  const held = (await policyModules(context)).get(name);
  if (!held) return unchanged(`The module ${name} is not installed`);
  if (held.priority !== LOCAL_PRIORITY)
    return failed(`The module ${name} was installed at the priority ${held.priority}, so it can only be disabled here`);
  return planSteps(`The module ${name}`, [moduleStep('removed', name, ['installed', 'absent'], `--remove=${name}`)]);
}

interface ModuleWish {
  /** By default that of the module in `source`. */
  readonly name?: string;
  readonly source?: string | undefined;
  readonly isEnabled?: boolean;
}

async function planModule({ name: asked, source, isEnabled }: ModuleWish, context: PlanContext): Promise<Plan> {
  const path = source === undefined ? undefined : await localSource(context, source);
  if (source !== undefined && path === undefined) return blocked(`There is no file ${source}`);
  const offered = path === undefined ? undefined : await moduleIn(context, path);
  const name = asked ?? offered?.name ?? '';
  if (offered && offered.name !== name) return failed(`${source} holds the module ${offered.name}, not ${name}`);
  const held = (await policyModules(context)).get(name);
  if (!held && !offered) return blocked(`The policy has no module ${name}`);
  const isCurrent = !offered || (offered.checksum !== undefined && offered.checksum === held?.checksum);
  const before = held ? (held.isEnabled ? 'enabled' : 'disabled') : 'absent';
  const after = (isEnabled ?? held?.isEnabled ?? true) ? 'enabled' : 'disabled';
  return planSteps(`The module ${name}`, [
    isCurrent
      ? undefined
      : moduleStep('installed', name, [before, held ? 'replaced' : 'installed'], `--install=${path}`),
    after === (held ? before : 'enabled')
      ? undefined
      : moduleStep(after, name, [before, after], `--${after === 'enabled' ? 'enable' : 'disable'}=${name}`),
  ]);
}

export function selinuxStates(): State[] {
  return [
    defineState({
      name: 'selinux.mode',
      summary: 'Make sure that SELinux is enforcing, permissive or disabled, now and after a reboot.',
      params: { name: t.text },
      plan: ({ name }, context) => planMode(modeName.readAt('name', name), context),
    }),
    defineState({
      name: 'selinux.boolean',
      summary: 'Make sure that booleans of the policy are on or off.',
      params: {
        name: t.text,
        value: t.any.optional(),
        booleans: blankable(severalBooleans).about('Several booleans, in place of the name.'),
        persist: flag.default(false).about('Also after a reboot.'),
      },
      plan({ name, value = null, booleans = [[name, undefined]], persist }, context) {
        const wanted = booleans.map(
          ([key, own = value]) => [booleanName.readAt('name', key), onOrOff.readAt('value', own)] as const,
        );
        return withoutTool(context, 'semanage') ?? planBooleans(new Map(wanted), persist, context);
      },
    }),
    defineState({
      name: 'selinux.module',
      summary: 'Make sure that a module of the policy is enabled or disabled, and install or remove it.',
      params: {
        name: oneWord,
        module_state: moduleState.default(true),
        version: unsupported('any', 'semodule has not kept versions since its release 2.4.'),
        install: flag.default(false),
        source: blankable(t.text).about('With `install`, the .pp or .cil file. By default the name.'),
        remove: flag.default(false),
      },
      plan({ name, module_state: isEnabled, install, source, remove }, context) {
        if (install && remove) return failed('install and remove exclude each other');
        const wish =
          install && source === undefined ? { source: name } : { name, source: install ? source : undefined };
        return (
          withoutTool(context, 'semodule') ??
          (remove ? planRemoval(name, context) : planModule({ ...wish, isEnabled }, context))
        );
      },
    }),
    defineState({
      name: 'selinux.module_install',
      summary: 'Make sure that the module in a .pp or .cil file is installed.',
      params: { name: t.text },
      plan: ({ name }, context) => withoutTool(context, 'semodule') ?? planModule({ source: name }, context),
    }),
    defineState({
      name: 'selinux.module_remove',
      summary: 'Make sure that a module is not installed.',
      params: { name: oneWord },
      plan: ({ name }, context) => withoutTool(context, 'semodule') ?? planRemoval(name, context),
    }),
  ];
}
