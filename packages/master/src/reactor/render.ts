import { readFileSync } from 'node:fs';
import { findPaths } from '@muster/config';
import { callOf } from '@muster/protocol';
import { type MinionRuntime, parseSource, renderData } from '@muster/runtime';
import { Insulation } from '@muster/templates';
import {
  type Dict,
  deepCopy,
  dict,
  isDict,
  isList,
  messageOf,
  readWord,
  splitKeyword,
  str,
  type Value,
} from '@muster/values';
import { type Reaction, type RenderedReactions, reaction } from './actions.ts';

const JOB_SETTINGS: readonly Value[] = [
  'tgt',
  'tgt_type',
  'expr_form',
  'timeout',
  'deliver_within',
  'order',
  'ret',
  'ret_config',
  'ret_kwargs',
];

interface Arguments {
  readonly args: Value[];
  readonly keywords: Dict;
}

interface Naming {
  readonly name: string;
  /** As `name`, but without an ID that was made of event data. */
  readonly place: string;
}

/** Keywords are found while event data is still insulated, so that only the file's author can name one. */
function argumentsOf(settings: Dict, isLocal: boolean, insulation: Insulation): Arguments {
  const found: Arguments = { args: [], keywords: new Map() };
  const addKeywords = (keywords: Value): void => {
    if (!isDict(keywords)) throw new Error('kwarg must be a dictionary whose keys are written in the file');
    for (const [key, value] of keywords) found.keywords.set(insulation.restoreText(key), insulation.restore(value));
  };
  const addPositional = (given: Value): void => {
    const [key, word] = (typeof given === 'string' && splitKeyword(given)) || [];
    if (key !== undefined) found.keywords.set(key, insulation.restore(readWord(word ?? '')));
    else {
      const value = insulation.restore(given);
      if (isDict(value)) value.delete('__kwarg__');
      found.args.push(value);
    }
  };
  for (const [key, value] of settings) {
    const items = isList(value) ? value : value === null ? [] : [value];
    if (key === 'arg') items.forEach(addPositional);
    else if (key === 'kwarg') items.forEach(addKeywords);
    else if (key === 'args') for (const item of items) (isDict(item) ? addKeywords : addPositional)(item);
    else if (!isLocal) addKeywords(new Map([[key, value]]));
    else if (!JOB_SETTINGS.includes(key))
      throw new Error(`${insulation.restoreText(key)} is not a setting of a job. Arguments go under args.`);
  }
  return found;
}

function reactionOf({ name, place }: Naming, declared: string, items: Value, insulation: Insulation): Reaction {
  const [, kind, fun] = /^(local|cmd|runner|wheel|caller)\.(\w+\.\w+)$/.exec(declared) ?? [];
  if (!fun)
    throw new Error(`${insulation.restoreText(declared)} is not local, runner, wheel or caller followed by a function`);
  if (items !== null && !(isList(items) && items.every(isDict)))
    throw new Error(`${declared} must have a list of settings`);
  const settings: Dict = new Map((items ?? []).filter(isDict).flatMap((item) => [...item]));
  const isLocal = kind === 'local' || kind === 'cmd';
  const { args, keywords } = argumentsOf(settings, isLocal, insulation);
  const call = kind === 'caller' ? callOf('salt.cmd', [fun, ...args], keywords) : callOf(fun, args, keywords);
  const setting = (key: string): Value | undefined =>
    isLocal && settings.has(key) ? insulation.restore(settings.get(key) ?? null) : undefined;
  if (isLocal && !settings.has('tgt')) throw new Error(`${declared} has no tgt`);
  const job = {
    tgt: setting('tgt'),
    tgt_type: setting('tgt_type') ?? setting('expr_form'),
    timeout: setting('timeout'),
    deliver_within: setting('deliver_within'),
    ret: [setting('ret') ?? []].flat().map(str).join(),
    ret_config: setting('ret_config'),
    ret_kwargs: setting('ret_kwargs'),
  };
  return reaction.read(
    dict({
      name,
      declaration: `${place} ${kind}.${fun}`,
      kind: isLocal ? 'local' : kind === 'wheel' ? kind : 'runner',
      call,
      ...job,
    }),
  );
}

async function reactionsIn(runtime: MinionRuntime, file: string, variables: Dict): Promise<Reaction[]> {
  const source = parseSource(runtime, file);
  if (source.kind === 'url') throw new Error('it must be a path or a salt:// source');
  const saltenv = source.kind === 'salt' ? source.saltenv : undefined;
  const text = saltenv ? await runtime.services.files.read(source.path, saltenv) : readFileSync(source.path);
  if (!text) throw new Error('there is no such file');
  const insulation = new Insulation();
  const data = await renderData(runtime, {
    text,
    path: source.path,
    saltenv,
    variables: deepCopy(variables),
    insulation,
  });
  if (!isDict(data)) throw new Error('it is not a dictionary');
  const written = Buffer.from(text).toString();
  return [...data].flatMap(([id, body]) => {
    const name = `${file}: ${insulation.restoreText(id)}`;
    const naming = { name, place: written.includes(str(id)) ? name : file };
    if (typeof body === 'string') return [reactionOf(naming, body, null, insulation)];
    if (!isDict(body)) throw new Error(`${name} is not a dictionary`);
    return [...body].map(([declared, items]) => reactionOf(naming, str(declared), items, insulation));
  });
}

export async function renderReactions(
  runtime: MinionRuntime,
  { files, tag, data }: { files: string[]; tag: string; data: Dict },
): Promise<RenderedReactions> {
  const { secrets } = runtime.services;
  const rendered: RenderedReactions = { reactions: [], errors: [] };
  for (const file of files.flatMap((pattern) => (/^\/.*[*?[]/.test(pattern) ? findPaths('/', pattern) : [pattern]))) {
    try {
      for (const each of await reactionsIn(runtime, file, dict({ tag, data })))
        rendered.reactions.push({ ...each, secrets: secrets.foundIn([each.call.arg, each.ret_kwargs ?? null]) });
    } catch (error) {
      rendered.errors.push(secrets.shared(`${file} cannot be used: ${messageOf(error)}`));
    }
  }
  runtime.tables.release(runtime);
  return rendered;
}
