// What the stateconf renderer does to a file's states. An ID that starts with a dot is private to the file, and becomes
// `sls::id`. A goal state requires all the others, so that another file can require the whole of this one.
import { type Dict, dict, isDict, isList, OrderedDict, str, type Value } from '@muster/values';
import { fail } from '../errors.ts';

export interface Rewriting {
  readonly sls: string;
  readonly saltenv: string;
  /** Among `G` for no goal, `o` for states in order, and `s` for a start state. */
  readonly flags: string;
}

interface Declaration {
  readonly id: string;
  readonly module: string;
  readonly args: Value[];
}

const SECTIONS = ['include', 'exclude', 'extend'];
const REQUISITE = /^(require|watch|use|listen|onchanges|onfail|prereq)(_in|_any|_all)?$/;

const listIn = (value: Value | undefined): Value[] => (isList(value) ? value : []);
const argumentsOf = (args: readonly Value[]): [Value, Value][] => args.filter(isDict).flatMap((arg) => [...arg]);
const referenceTo = ({ module, id }: Declaration): Dict => new Map([[module, id]]);

/** What is malformed is passed over, for the state compiler to report. */
export function declarationsIn(data: Value | undefined): Declaration[] {
  return [...(isDict(data) ? data : [])].flatMap(([id, body]) => {
    if (SECTIONS.includes(str(id)) || str(id).startsWith('__') || !isDict(body)) return [];
    const states = [...body].filter(([key, args]) => isList(args) && !str(key).startsWith('__'));
    return states.map(([key, args]) => ({ id: str(id), module: str(key).replace(/\..*/s, ''), args: listIn(args) }));
  });
}

function absoluteSls(relative: string, sls: string): string {
  const name = relative.replace(/^\.+/, '');
  const [levels, parts] = [relative.length - name.length, sls.split('.')];
  if (levels > parts.length) fail(`${relative} leads above the root of the tree`);
  return levels === 0 ? name : [...parts.slice(0, -levels), name].join('.');
}

/** `.id` is of this file, and `.other::id` of the one beside it. */
export function absoluteId(id: string, sls: string): string {
  if (!id.startsWith('.') || id.includes('::')) return absoluteSls(id, sls);
  const name = id.replace(/^\.+/, '');
  return `${absoluteSls(id.slice(0, id.length - name.length), `${sls}.`).slice(0, -1)}::${name}`;
}

/** The items of a state's requisites, each as its list and its place there. */
function* requisitesOf({ args }: Declaration): Generator<{ kind: string; targets: Value[]; index: number }> {
  for (const [kind, targets] of argumentsOf(args))
    if (REQUISITE.test(str(kind)) && isList(targets))
      for (const index of targets.keys()) yield { kind: str(kind), targets, index };
}

function requireInOrder(states: readonly Declaration[]): void {
  const places = new Map(states.map(({ module, id }, place) => [`${module} ${id}`, place]));
  for (const [place, state] of states.entries()) {
    if (argumentsOf(state.args).some(([key]) => key === 'names'))
      fail(`${state.id} has names, which stateconf -o cannot put in order`);
    for (const { kind, targets, index } of requisitesOf(state)) {
      const [[module, id] = []] = argumentsOf(targets.slice(index, index + 1));
      const distance = (places.get(`${module} ${id}`) ?? place) - place;
      if (!/^(use|prereq)/.test(kind) && (kind.endsWith('_in') ? distance < 0 : distance > 0))
        fail(`the ${kind} of ${state.id} on ${id} goes against the order of the file, which stateconf -o keeps`);
    }
    const previous = states[place - 1];
    if (!previous) continue;
    const [, required] = argumentsOf(state.args).find(([key]) => key === 'require') ?? [];
    if (isList(required)) required.unshift(referenceTo(previous));
    else state.args.push(dict({ require: [referenceTo(previous)] }));
  }
}

function addState(data: Dict, id: string, requisite: string, targets: readonly Declaration[]): void {
  if (data.has(id)) fail(`stateconf makes the state ${id} itself, so the file cannot have one`);
  data.set(id, dict({ 'stateconf.set': [{ [requisite]: targets.map(referenceTo) }] }));
}

function withAbsoluteIds(data: Dict, sls: string, namesStates: boolean): Dict {
  const absolute = (id: Value): Value => (typeof id === 'string' ? absoluteId(id, sls) : id);
  for (const state of declarationsIn(data)) {
    for (const { targets, index } of requisitesOf(state)) {
      const target = targets[index] ?? null;
      targets[index] = isDict(target)
        ? new Map([...target].map(([module, id]) => [module, absolute(id)]))
        : absolute(target);
    }
    const isNamed = state.module === 'stateconf' || argumentsOf(state.args).some(([key]) => key === 'name');
    if (namesStates && state.id.startsWith('.') && !isNamed) state.args.unshift(dict({ name: state.id.slice(1) }));
  }
  // Salt moves each renamed state to the end, and the order of a file is the order of its run.
  const entries = [...data].sort(([a], [b]) => Number(absolute(a) !== a) - Number(absolute(b) !== b));
  const renamed = new OrderedDict();
  for (const [id, body] of entries) {
    if (renamed.has(absolute(id))) fail(`${str(id)} stands for ${str(absolute(id))}, which the file also has`);
    renamed.set(absolute(id), body);
  }
  return renamed;
}

/** Every alias gets a copy of its own, since each state is changed by itself. */
function unshared(value: Value): Value {
  if (isDict(value)) return new OrderedDict([...value].map(([key, member]) => [key, unshared(member)]));
  return isList(value) ? value.map(unshared) : value;
}

export function rewriteStates(given: Dict, { sls, saltenv, flags }: Rewriting): Dict {
  const data = unshared(given) as Dict;
  for (const [id, body] of data)
    if (typeof body === 'string' && !SECTIONS.includes(str(id))) data.set(id, new Map([[body, []]]));
  const includes = listIn(data.get('include'));
  for (const [index, entry] of includes.entries()) {
    const [[environment, name] = [saltenv, entry]] = argumentsOf([entry]);
    if (str(name).startsWith('.')) includes[index] = new Map([[environment, absoluteSls(str(name), sls)]]);
  }
  for (const entry of listIn(data.get('exclude')).filter(isDict))
    if (entry.has('sls')) entry.set('sls', absoluteSls(str(entry.get('sls') ?? ''), sls));
  const states = declarationsIn(data);
  if (flags.includes('o')) requireInOrder(states);
  if (flags.includes('s') && states.length > 0) addState(data, '.start', 'require_in', states.slice(0, 1));
  if (!flags.includes('G')) addState(data, '.goal', 'require', declarationsIn(data));
  const extended = data.get('extend');
  // An extension must not rename the state that it extends.
  if (isDict(extended)) data.set('extend', withAbsoluteIds(extended, sls, false));
  return withAbsoluteIds(data, sls, true);
}
