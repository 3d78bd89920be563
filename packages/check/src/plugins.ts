import { SUPPORTED } from '@muster/config';
import { nearestNames } from '@muster/runtime';
import { HOLE } from '@muster/templates';
import { messageOf } from '@muster/values';
import type { Borrowing } from './borrowing.ts';
import type { Place, Report } from './report.ts';

/** By the folder that holds them: what one is called, the function that is needed of it, and the built-in ones. */
const KINDS = {
  beacons: { noun: 'beacon', hook: 'beacon', builtin: () => SUPPORTED.beacons },
  engines: { noun: 'engine', hook: 'start', builtin: () => SUPPORTED.engines },
  returners: { noun: 'returner', hook: 'returner', builtin: () => SUPPORTED.returners },
  pillar: { noun: 'pillar source', hook: 'ext_pillar', builtin: () => SUPPORTED.ext_pillar },
  sdb: { noun: 'sdb driver', hook: 'get', builtin: () => SUPPORTED.sdb },
};

export type PluginFolder = keyof typeof KINDS;

export function isPluginFolder(kind: string): kind is PluginFolder {
  return Object.hasOwn(KINDS, kind);
}

export interface Use {
  readonly kind: PluginFolder;
  readonly name: string;
  readonly place: Place;
  /** If not the usual one of its kind. */
  readonly hook?: string | undefined;
  /** It may be no use at all, such as another program's `driver`. */
  readonly isDoubtful?: boolean;
  /** Called if the name is a built-in one's. It may throw to refuse the settings. */
  readonly checkBuiltin?: (() => void) | undefined;
}

/** Which beacons, engines, returners, pillar sources and sdb drivers exist, and where they are named. */
export class Plugins {
  /** The functions of each custom one, by kind and name. Nothing where they cannot be told. */
  readonly #custom = new Map<string, readonly string[] | undefined>();
  readonly #uses: Use[] = [];
  /** How much of the state tree, which may hold custom ones, has been read. */
  seen: 'nothing' | 'part' | 'all' = 'nothing';

  constructor(
    private readonly report: Report,
    private readonly borrowing: Borrowing,
  ) {}

  define(kind: PluginFolder, name: string, functions: readonly string[] | undefined): void {
    const key = `${kind}/${name}`;
    // A package has several files.
    const before = this.#custom.has(key) ? this.#custom.get(key) : [];
    this.#custom.set(key, before && functions && [...before, ...functions]);
  }

  use(use: Use): void {
    this.#uses.push(use);
  }

  finish(): void {
    for (const use of this.#uses) this.#judge(use);
  }

  #judge(use: Use): void {
    const { kind, name, place, hook = KINDS[kind].hook, checkBuiltin } = use;
    const { report } = this;
    const [what, builtin] = [`the ${KINDS[kind].noun} ${name}`, KINDS[kind].builtin()];
    if (HOLE.test(name)) report.unchecked(place, 'plugin', `${what}, whose name is computed`);
    else if (this.#custom.has(`${kind}/${name}`)) {
      if (this.#custom.get(`${kind}/${name}`)?.includes(hook) === false)
        report.error(place, 'plugin', `${what} has no function ${hook}`);
    } else if (builtin.includes(name)) {
      try {
        checkBuiltin?.();
      } catch (error) {
        // The value is left out, since it may be a secret.
        report.error(place, 'plugin', `${what} cannot run: ${messageOf(error).replace(/, not .*/s, '')}`);
      }
    } else if (kind === 'beacons' || kind === 'engines') this.#missing(use, '');
    else {
      const missing = (advice: string): void => this.#missing(use, advice);
      this.borrowing.want({ table: kind, name: `${name}.${hook}`, what, kind: 'plugin', place, missing });
    }
  }

  #missing({ kind, name, place, isDoubtful }: Use, advice: string): void {
    const { report } = this;
    const [what, builtin] = [`the ${KINDS[kind].noun} ${name}`, KINDS[kind].builtin()];
    if (this.seen === 'nothing')
      report.unchecked(place, 'plugin', `${what}, which may be in _${kind} of the state tree`);
    else {
      const own = [...this.#custom.keys()].filter((key) => key.startsWith(`${kind}/`));
      const [near] = nearestNames(name, [...builtin, ...own.map((key) => key.slice(kind.length + 1))]);
      const message = `${what} is neither built in nor in _${kind}`;
      if (this.seen === 'part') report.warning(place, 'plugin', `${message}, unless git supplies it`);
      else if (isDoubtful) report.warning(place, 'plugin', `${message}, if this is a profile`);
      else report.error(place, 'plugin', near ? `${message}; did you mean ${near}?` : message + advice);
    }
  }
}
