// A name that Muster lacks is asked for when it is first needed, from a Python process in the interpreter that
// `salt_python` names. What that has of the name's module becomes rows beneath the built-in ones. They call Python as
// the rows of custom modules do, so the engine treats both alike.
import type { MinionConfig } from '@muster/config';
import {
  type BorrowedKind,
  type CustomKind,
  type ExecutionFunction,
  type ExternalPillar,
  type MinionRuntime,
  type NamedRenderer,
  nearestNames,
  type Returner,
  type SdbDriver,
  type State,
} from '@muster/runtime';
import { type Infer, t } from '@muster/values';
import { memberFields } from '../manifest.ts';
import { externalPillarOf, sdbDriverOf } from '../plugins/data-rows.ts';
import { isBarred } from '../plugins/finding.ts';
import { returnerOf } from '../plugins/rows.ts';
import { pythonLanguage } from '../python/language.ts';
import { askPython, runningPython } from '../python/session.ts';
import { howToBorrow, mayBorrow, whatToInstall } from './advice.ts';
import { borrowedRenderer } from './renderer.ts';

const loan = t.record({
  members: t.list(t.record({ ...memberFields, path: t.string, manual: t.string })),
  release: t.string,
  /** Why the module does not load, if Salt has it. */
  reasons: t.list(t.string),
  libraries: t.list(t.string),
});
type Loan = Infer<typeof loan>;

/** Is among a state run's observations until something has acted since Salt's process started. */
const STARTED = 'the start of salt_python';

const moduleOf = (name: string): string => name.replace(/\..*/s, '');

function whyNotLent(name: string, { members, release, reasons, libraries }: Loan): string {
  const salt = `Salt ${release}, which salt_python names,`;
  if (reasons.length === 0)
    return [`${salt} lacks it too.`, members.length === 0 && whatToInstall(name)].filter(Boolean).join(' ');
  const lacking = libraries.length > 0 ? ` Its Python cannot import ${libraries.join(', ')}.` : '';
  return `${salt} has ${moduleOf(name)}, but it does not load: ${reasons.map((each) => each.replace(/\.$/, '')).join('; ')}.${lacking}`;
}

export class Borrowed {
  readonly rows = {
    modules: new Map<string, ExecutionFunction>(),
    runners: new Map<string, ExecutionFunction>(),
    states: new Map<string, State>(),
    renderers: new Map<string, NamedRenderer>(),
    pillar: new Map<string, ExternalPillar>(),
    returners: new Map<string, Returner>(),
    sdb: new Map<string, SdbDriver>(),
  };
  /** The latest answer for each module, by kind and name. */
  readonly #loans = new Map<string, Loan>();
  wasAsked = false;

  constructor(
    private readonly config: MinionConfig,
    private readonly root: string,
  ) {}

  async fetch(runtime: MinionRuntime, kind: BorrowedKind, module: string): Promise<void> {
    if (!mayBorrow(kind, module) || !/^(\w+|\*)$/.test(module)) return;
    if ((kind === 'pillar' || kind === 'returners' || kind === 'sdb') && isBarred(kind, module, this.config.opts))
      return;
    this.wasAsked = true;
    const ask = async (): Promise<Loan> =>
      loan.read(await askPython(runtime, 'borrow', { kind, module }, { inSalt: true }));
    const host = runningPython(runtime, true);
    let lent = await ask();
    if (lent.members.length === 0 && host?.isIdle && runtime.observations?.has(STARTED) === false) {
      // An earlier state may have installed what it lacked, and Salt remembers in many places that it was missing.
      host.end('it was replaced');
      lent = await ask();
    }
    if (runningPython(runtime, true) !== host) runtime.observations?.set(STARTED, Promise.resolve());
    this.#loans.set(`${kind}/${module}`, lent);
    for (const member of lent.members) if (mayBorrow(kind, member.name)) this.#add(kind, member, lent);
  }

  /** `known` gives the names that the table has. */
  whyNot(kind: CustomKind | BorrowedKind, name: string, known: () => Iterable<string>): string | undefined {
    if (!this.#isBorrowable(kind)) return undefined;
    const lent = this.#loans.get(`${kind}/${moduleOf(name)}`);
    const advice = lent ? whyNotLent(name, lent) : this.config.salt_python ? undefined : howToBorrow(kind, name);
    if (advice === undefined || lent?.reasons.length) return advice;
    const nearest = name.endsWith('*') ? [] : nearestNames(name, known());
    return nearest.length > 0 ? `Did you mean ${nearest.join(', ')}? ${advice}` : advice;
  }

  #isBorrowable(kind: string): kind is BorrowedKind {
    return Object.hasOwn(this.rows, kind);
  }

  #add(kind: BorrowedKind, member: Loan['members'][number], { members }: Loan): void {
    const language = pythonLanguage();
    const name = moduleOf(member.name);
    const file = { path: member.path, root: this.root, needsSalt: true, lent: name };
    if (kind === 'renderers') {
      this.rows.renderers.set(name, borrowedRenderer({ ...file, kind }, name));
      return;
    }
    const source = { ...file, kind };
    const plugin = { name, source, language, members, revision: '' };
    if (kind === 'modules' || kind === 'runners')
      this.rows[kind].set(member.name, language.functionFor(source, member));
    else if (kind === 'states') this.rows.states.set(member.name, language.stateFor(source, member));
    else if (kind === 'pillar') this.rows.pillar.set(name, externalPillarOf(plugin));
    else if (kind === 'returners') this.rows.returners.set(name, returnerOf(plugin));
    else this.rows.sdb.set(name, sdbDriverOf(plugin));
  }
}
