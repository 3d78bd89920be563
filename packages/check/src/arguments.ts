import { BORROWED_ENGINES } from '@muster/custom';
import { besideName, listedArguments } from '@muster/modules';
import { isTemplateEngine, nearestNames, type State } from '@muster/runtime';
import { type Chunk, divideArguments, slotFunction } from '@muster/states';
import { HOLE } from '@muster/templates';
import { ArgumentError, isDict, isList, readArgument, str, type Value } from '@muster/values';
import { noteCallPlugins } from './plugin-uses.ts';
import type { Place } from './report.ts';
import type { Sources } from './sources.ts';

/** Gives the place of an argument, or of the state if it has none of that name. */
export type Locator = (argument: string, ...within: Value[]) => Place;

function checkValue({ report }: Sources, state: State, name: string, value: Value, place: Place): void {
  const schema = Object.hasOwn(state.params ?? {}, name) ? state.params?.[name] : undefined;
  // A list or dictionary may lack what a loop or a branch would add.
  const isPartial = schema?.traits.gap !== 'unsupported' && (isDict(value) || isList(value));
  if (!schema || value === null || isPartial || HOLE.test(str(value)) || slotFunction(str(value))) return;
  try {
    readArgument(name, schema, value);
  } catch (error) {
    if (!(error instanceof ArgumentError)) throw error;
    // The value is left out, since it may be a secret.
    const problem = error.message.replace(/, not .*/s, '').replace(', so nothing was done', '');
    report.error(place, 'argument', `${state.name}: ${problem}`);
  }
}

/** The functions that `module.run` calls, in either syntax. */
function checkModuleCalls({ catalog, report }: Sources, name: string, own: Map<string, Value>, at: Locator): void {
  const keyed = [...own].filter(([key]) => key.includes('.') || HOLE.test(key));
  for (const [key, given] of keyed) {
    const { args, kwargs } = listedArguments(given);
    const call = { positional: args.length, keywords: [...kwargs.keys()].filter((word) => !HOLE.test(word)) };
    const fun = key.replace(/:.*/s, '');
    catalog.function(fun, at(key), call);
    noteCallPlugins(catalog.plugins, { fun, args, kwargs, placeOf: () => at(key) });
  }
  const kwargs = new Map([...own, ...[own.get('kwargs')].filter(isDict).flatMap((more) => [...more])]);
  if (own.has('m_name')) kwargs.set('name', own.get('m_name') ?? null);
  else kwargs.delete('name');
  if (keyed.length === 0) noteCallPlugins(catalog.plugins, { fun: name, args: [], kwargs, placeOf: at });
  const called = keyed.length === 0 ? catalog.function(name, at('name')) : undefined;
  for (const argument of called ? besideName(called, own).ignored : [])
    report.warning(at(argument), 'argument', `${name} has no argument '${argument}', which is ignored`);
}

function checkTemplates(sources: Sources, state: State, { args, saltenv }: Chunk, at: Locator): void {
  const { catalog, report, tree } = sources;
  const engine = args.get('template') ?? state.params?.template?.traits.fallback?.value;
  if (typeof engine !== 'string' || engine === '' || !state.params?.template) return;
  if (HOLE.test(engine)) report.unchecked(at('template'), 'renderer', 'a template engine whose name is computed');
  else if (BORROWED_ENGINES.includes(engine))
    catalog.renderer(engine, at('template'), `the template engine ${engine} is not supported`);
  else if (!isTemplateEngine(catalog.builtin, engine))
    report.error(at('template'), 'renderer', `the template engine ${engine} is not supported`);
  if (!isTemplateEngine(catalog.builtin, engine)) return;
  const encoding = args.get('encoding');
  const coding = { encoding: typeof encoding === 'string' && !HOLE.test(encoding) ? encoding : undefined };
  for (const source of [args.get('source') ?? [], args.get('sources') ?? []].flat().map(str)) {
    const path = /^salt:\/\/([^?]*)/.exec(source)?.[1];
    if (HOLE.test(source)) report.unchecked(at('source'), 'import', 'a template whose name is computed');
    if (path === undefined || HOLE.test(source)) continue;
    const file = tree.find(path, saltenv);
    const folder = `${path.replace(/\/$/, '')}/`;
    const files = file
      ? [file]
      : state.name === 'file.recurse'
        ? tree.files().filter((one) => one.saltenv === saltenv && one.path.startsWith(folder))
        : [];
    for (const each of files) sources.template(each, { engine, coding });
  }
}

/** The functions that slots and conditions call, which any state may have. */
export function checkCallsIn({ catalog }: Sources, { name, args }: Chunk, at: Locator): void {
  for (const [key, value] of new Map([['name', name], ...args])) {
    for (const [index, item] of [value].flat().entries()) {
      const isCondition = (key === 'onlyif' || key === 'unless') && isDict(item);
      const called = isCondition ? item.get('fun') : typeof item === 'string' && slotFunction(item);
      if (typeof called === 'string') catalog.function(called, at(key, index));
    }
  }
}

export function checkArguments(sources: Sources, state: State, chunk: Chunk, at: Locator): void {
  const { report } = sources;
  const { own, ignored, refusal } = divideArguments(chunk, state, { nearest: nearestNames });
  if (refusal) report.error(at('test'), 'argument', refusal);
  for (const [name, warning] of ignored) {
    if (HOLE.test(name)) report.unchecked(at(name), 'argument', `an argument of ${state.name} whose name is computed`);
    else report.warning(at(name), 'argument', warning.replace('which was ignored.', 'which is ignored.'));
  }
  for (const [name, value] of own) checkValue(sources, state, name, value, at(name));
  if (chunk.module === 'module') checkModuleCalls(sources, str(chunk.name), own, at);
  if (state.name === 'salt.function') sources.catalog.function(str(chunk.name), at('name'));
  noteCallPlugins(sources.catalog.plugins, { fun: state.name, args: [chunk.name], kwargs: chunk.args, placeOf: at });
  checkTemplates(sources, state, chunk, at);
}
