// A dry run does not read all the files that a real run will, such as those of a state whose condition an earlier
// state fulfils. This finds the ones that can be told from a state's arguments.
import { type MinionRuntime, parseSource } from '@muster/runtime';
import type { Chunk } from '@muster/states';
import { treePath } from '@muster/trees';
import { isDict, isList, str, type Value } from '@muster/values';
import { MINION_KINDS, selectionForSync } from '../dynamic.ts';

const FILES_AT_ONCE = 16;

function textsIn(value: Value): string[] {
  if (isDict(value)) return [...value].flat().flatMap(textsIn);
  if (isList(value)) return value.flatMap(textsIn);
  return typeof value === 'string' ? [value] : [];
}

async function lookUpSource(runtime: MinionRuntime, source: string, saltenv: string): Promise<void> {
  const { files } = runtime.services;
  const parsed = parseSource(runtime, source, saltenv);
  if (parsed.kind !== 'salt' || (await files.stat(parsed.path, parsed.saltenv))) return;
  const folder = treePath(parsed.path.replace(/\/+$/, '')) ?? '';
  if (folder === '' && parsed.path !== '') return;
  const below = (await files.list(parsed.saltenv, folder)).files.filter(
    (path) => !folder || path.startsWith(`${folder}/`),
  );
  for (let start = 0; start < below.length; start += FILES_AT_ONCE)
    await Promise.all(below.slice(start, start + FILES_AT_ONCE).map((path) => files.stat(path, parsed.saltenv)));
}

/** Asks the file server about each file that the state names, and each in a folder that it names. */
export async function lookUpNamedFiles(runtime: MinionRuntime, chunk: Chunk): Promise<void> {
  const texts = textsIn([chunk.name, new Map(chunk.args)]);
  const saltenv = str(chunk.args.get('saltenv') ?? chunk.args.get('__env__') ?? chunk.saltenv);
  // The name of a script may have its arguments after it.
  const sources = texts
    .filter((text) => text.startsWith('salt://'))
    .flatMap((text) => [text, text.replace(/\s.*/s, '')]);
  for (const source of new Set(sources)) await lookUpSource(runtime, source, saltenv);
}

const syncs = ({ module, fun, name, args }: Chunk): boolean =>
  [`${module}.${fun}`, ...(module === 'module' ? [str(name), ...args.keys()] : [])].some((text) =>
    text.startsWith('saltutil.sync_'),
  );

/** The same for the custom modules that a state would sync. `topReader` is for the top file, which says from where. */
export async function lookUpSyncedFiles(runtime: MinionRuntime, chunk: Chunk, topReader: MinionRuntime): Promise<void> {
  if (!syncs(chunk)) return;
  const known = await runtime.services.files.envs();
  const named = textsIn(new Map(chunk.args))
    .flatMap((text) => text.split(','))
    .filter((text) => known.includes(text));
  const { environments } = await selectionForSync(topReader);
  for (const saltenv of new Set([...environments, ...named]))
    for (const kind of MINION_KINDS) await lookUpSource(runtime, `salt://_${kind}`, saltenv);
}
