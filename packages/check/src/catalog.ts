import { builtinTables } from '@muster/modules';
import { type ExecutionFunction, nearestNames, type State } from '@muster/runtime';
import { type CallShape, HOLE } from '@muster/templates';
import { ArgumentError, bindArguments, type Fields, t } from '@muster/values';
import type { Borrowing } from './borrowing.ts';
import type { Plugins } from './plugins.ts';
import type { Place, Report } from './report.ts';

/** The same parameters, each of which takes anything or nothing. */
function loosened(fields: Fields = {}): Fields {
  return Object.fromEntries(Object.keys(fields).map((name) => [name, t.any.optional()]));
}

/** Every name that a tree can call: the built-in tables, and what its own modules define. */
export class Catalog {
  readonly custom = { function: new Set<string>(), state: new Set<string>() };
  /** Custom modules that make their functions as they load. */
  readonly openModules = new Set<string>();
  readonly builtin = builtinTables();

  constructor(
    private readonly report: Report,
    readonly plugins: Plugins,
    readonly borrowing: Borrowing,
  ) {}

  /** Reports a state that does not exist. Gives its definition if it is built in. */
  state(name: string, place: Place): State | undefined {
    return this.#lookUp('state', this.builtin.states(), name, place);
  }

  /** The same for an execution function. With `call`, also reports arguments that it would refuse. */
  function(name: string, place: Place, call?: CallShape): ExecutionFunction | undefined {
    const found = this.#lookUp('function', this.builtin.functions, name, place);
    if (!found || !call) return found;
    const { params, options, rest, keywords } = found;
    try {
      bindArguments(
        { params: loosened(params), options: loosened(options), rest: rest && t.any, keywords },
        { args: Array(call.positional).fill(null), kwargs: new Map(call.keywords.map((key) => [key, null])) },
      );
    } catch (error) {
      if (!(error instanceof ArgumentError)) throw error;
      this.report.error(place, 'argument', `${name}: ${error.message}`);
    }
    return found;
  }

  /** For one that is not built in. `lack` says so. */
  renderer(name: string, place: Place, lack: string): void {
    const missing = (advice: string): void => this.report.error(place, 'renderer', lack + advice);
    const what = `the renderer ${name}`;
    this.borrowing.want({ table: 'renderers', name: `${name}.render`, what, kind: 'renderer', place, missing });
  }

  #lookUp<Row>(
    kind: 'function' | 'state',
    table: ReadonlyMap<string, Row>,
    name: string,
    place: Place,
  ): Row | undefined {
    if (this.custom[kind].has(name)) return undefined;
    const found = table.get(name);
    if (found) return found;
    const what = `the ${kind === 'state' ? 'state' : 'execution'} function`;
    if (HOLE.test(name)) this.report.unchecked(place, kind, `${what} ${name}, whose name is computed`);
    else if (this.openModules.has(name.replace(/\..*/s, '')))
      this.report.unchecked(place, kind, `${what} ${name}, which a custom module may define as it loads`);
    else {
      const nearest = nearestNames(name, [...table.keys(), ...this.custom[kind]]);
      const hint = nearest.length > 0 ? `; did you mean ${nearest.join(' or ')}?` : '';
      this.borrowing.want({
        table: kind === 'state' ? 'states' : 'modules',
        name,
        what: `${what} ${name}`,
        kind,
        place,
        missing: (advice) =>
          this.report.error(place, kind, `${what} ${name} is not available${hint}${hint ? advice.slice(1) : advice}`),
      });
    }
    return undefined;
  }
}
