// A minion's owner can bar modules, states and commands. Whatever is called by name is looked up in a runtime's tables,
// so a barred row is taken out of those, and is then missing for jobs, templates, states and custom modules alike.
import { isListed, type MinionConfig } from '@muster/config';
import { type Dict, globMatch, isDict, isTruthy, MusterError, once, str, TableView } from '@muster/values';
import { barring } from './borrowing.ts';
import type { Restrictions, Tables } from './context.ts';

/** Salt's `disable_` lists name files, which are not always called like the module that they hold. */
const FILE_NAMES: Readonly<Record<string, string>> = {
  cmd: 'cmdmod',
  debconf: 'debconfmod',
  group: 'groupadd',
  ini: 'ini_manage',
  locale: 'localemod',
  log: 'logmod',
  pip: 'pip_state',
  salt: 'saltmod',
  shadow: 'linux_shadow',
  sys: 'sysmod',
  sysctl: 'linux_sysctl',
  user: 'useradd',
  virtualenv: 'virtualenv_mod',
};

/** The states whose work Salt leaves to a module of another name. `test` states need no module. */
const MODULES_OF_STATES: Readonly<Record<string, string>> = {
  alias: 'aliases',
  beacon: 'beacons',
  host: 'hosts',
  pkgrepo: 'pkg',
  salt: 'saltutil',
  test: '',
};

const moduleOf = (name: string): string => name.replace(/\..*/s, '');

/** A list that is shared by a fleet may disable `yumpkg`, which must leave `pkg` alone on Debian. */
function fileNameOf(module: string, grains: Dict): string {
  const isDebian = grains.get('os_family') === 'Debian';
  if (module === 'pkg') return isDebian ? 'aptpkg' : 'yumpkg';
  if (module !== 'service') return FILE_NAMES[module] ?? module;
  return grains.get('init') === 'systemd' ? 'systemd_service' : isDebian ? 'debian_service' : 'rh_service';
}

class Filtered<Row> extends TableView<Row> {
  constructor(
    private readonly all: ReadonlyMap<string, Row>,
    private readonly barring: (name: string) => string | undefined,
  ) {
    super();
  }

  get(name: string): Row | undefined {
    return this.has(name) ? this.all.get(name) : undefined;
  }

  has(name: string): boolean {
    return this.all.has(name) && this.barring(name) === undefined;
  }

  keys(): MapIterator<string> {
    return new Set([...this.all.keys()].filter((name) => this.has(name))).keys();
  }
}

interface Held {
  readonly grains: Dict;
  readonly pillar: Dict;
}

class ConfiguredRestrictions implements Restrictions {
  constructor(
    private readonly config: MinionConfig,
    private readonly held: () => Held,
    readonly unrestricted: Tables,
  ) {}

  #isDisabled(list: readonly string[], name: string): boolean {
    return list.length > 0 && (isListed(list, name) || list.includes(fileNameOf(moduleOf(name), this.held().grains)));
  }

  barringFunction(name: string): string | undefined {
    const { disable_modules, whitelist_modules } = this.config;
    // The name under which a worker runs a custom runner, which only `disable_runners` bars.
    if (name.startsWith('runner:')) return undefined;
    if (this.#isDisabled(disable_modules, name)) return 'disable_modules';
    return whitelist_modules.length > 0 && !isListed(whitelist_modules, name) ? 'whitelist_modules' : undefined;
  }

  barringState(name: string): string | undefined {
    const { disable_modules, disable_states, whitelist_state_modules: allowed } = this.config;
    if (this.#isDisabled(disable_states, name)) return 'disable_states';
    if (allowed.length > 0 && !isListed(allowed, name)) return 'whitelist_state_modules';
    const module = moduleOf(name);
    const beneath = MODULES_OF_STATES[module] ?? module.replace(/^(apache|mysql|postgres|ssh)_.*/, '$1');
    if (this.#isDisabled(disable_modules, beneath)) return 'disable_modules';
    // Otherwise `state.single cmd.run` would give a shell on a minion whose owner meant to allow none.
    return module === 'cmd' && allowed.length === 0 ? this.barringFunction('cmd.run') : undefined;
  }

  /** Salt takes the first place that has a list. Here each holds, so that a grain cannot lift the pillar's. */
  barringCommand(command: string): string | undefined {
    const { grains, pillar } = this.held();
    const places = [this.config.opts, grains, pillar, pillar.get('master')].filter(isDict);
    const matchesIn = (setting: string): boolean[] =>
      places
        .map((place) => place.get(setting) ?? null)
        .filter(isTruthy)
        // YAML reads `rm a: b` as a dictionary. What was meant to be barred is then unknown, so everything is.
        .map((globs) => [globs].flat())
        .map((globs) =>
          globs.some(isDict) ? setting === 'cmd_blacklist_glob' : globs.some((glob) => globMatch(str(glob), command)),
        );
    if (matchesIn('cmd_blacklist_glob').includes(true)) return 'cmd_blacklist_glob';
    return matchesIn('cmd_whitelist_glob').includes(false) ? 'cmd_whitelist_glob' : undefined;
  }
}

/** `held` gives the minion's own grains and pillar, which a state run's `pillar=` does not change. */
export function restricted(given: Tables, config: MinionConfig, held: () => Held): Tables {
  const tables = given.restrictions?.unrestricted ?? given;
  const restrictions = new ConfiguredRestrictions(config, held, tables);
  const { disable_modules, whitelist_modules, disable_states, whitelist_state_modules } = config;
  if ([disable_modules, whitelist_modules, disable_states, whitelist_state_modules].flat().length === 0)
    return { ...tables, restrictions };
  return {
    ...tables,
    restrictions,
    functions: new Filtered(tables.functions, (name) => restrictions.barringFunction(name)),
    states: once(() => new Filtered(tables.states(), (name) => restrictions.barringState(name))),
  };
}

/** Why a function or state that is asked for is not in its table, if more is known than that. */
export function whyMissing(tables: Tables, kind: 'modules' | 'states', name: string): string | undefined {
  const setting = barring(tables, kind, name);
  return setting ? `It is barred by ${setting}.` : tables.custom?.problemOf(kind, name);
}

/** For every command that a user has written, as opposed to a tool that a module runs. */
export function refuseBarredCommand({ restrictions }: Tables, command: string | readonly string[]): void {
  const setting = restrictions?.barringCommand([command].flat().join(' '));
  // The command stays out of the message, since it may hold a secret.
  if (setting) throw new MusterError('NOT_PERMITTED', `The shell command is not permitted by ${setting}`);
}
