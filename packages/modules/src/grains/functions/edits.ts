import { type Dict, equals, isDict, isList, type Plain, repr, traverse, type Value } from '@muster/values';
import type { GrainEditor } from './store.ts';

export interface Assignment {
  readonly key: string;
  readonly val: Value;
  readonly delimiter: string;
  /** Allows a list, a dictionary or a value in the way to be replaced. */
  readonly force: boolean;
  /** Makes None remove the key. */
  readonly destructive: boolean;
}

/** Thrown by `placed` at a plain value that stands where the key needs a dictionary. */
class Obstacle extends Error {}

const isContainer = (value: Value | undefined): boolean => isDict(value) || isList(value);

/** `holder`, with `val` at `path` inside it. */
function placed(holder: Value | undefined, path: readonly string[], assignment: Assignment): Value {
  const [step, ...deeper] = path;
  if (step === undefined) return assignment.val;
  const removes = deeper.length === 0 && assignment.val === null && assignment.destructive;
  if (isList(holder)) {
    const named = holder.findIndex((item) => item === step || (isDict(item) && item.has(step)));
    if (named >= 0) return holder.with(named, placed(holder[named], path, assignment));
    if (/^\d+$/.test(step) && Number(step) < holder.length) {
      const index = Number(step);
      return removes ? holder.toSpliced(index, 1) : holder.with(index, placed(holder[index], deeper, assignment));
    }
    return removes ? holder : [...holder, placed(undefined, path, assignment)];
  }
  // A word may grow into a dictionary that has it as its key.
  if (holder !== undefined && !isDict(holder) && holder !== step && !assignment.force) throw new Obstacle(repr(holder));
  const result: Dict = new Map(isDict(holder) ? holder : []);
  // YAML reads a key such as 80 as a number.
  const key = /^\d+$/.test(step) && !result.has(step) && result.has(Number(step)) ? Number(step) : step;
  if (removes) result.delete(key);
  else result.set(key, placed(result.get(key), deeper, assignment));
  return result;
}

/** Stores a value at a nested key, and gives the top-level grain that holds it. */
function store({ grains, save }: GrainEditor, assignment: Assignment): Dict {
  const [top = '', ...path] = assignment.key.split(assignment.delimiter);
  const changes: Dict = new Map([[top, placed(grains.get(top), path, assignment)]]);
  save(changes, assignment.destructive);
  return changes;
}

export function setGrain(editor: GrainEditor, assignment: Assignment): Plain {
  const { key, val, delimiter, force, destructive } = assignment;
  const refuse = (reason: string): Plain => ({
    comment: `${reason} Pass force=True to replace it.`,
    changes: {},
    result: false,
  });
  const current = traverse(editor.grains, key, delimiter);
  if (current !== undefined && equals(current, val) && !(val === null && destructive)) {
    return { comment: `${key} already has this value.`, changes: {}, result: true };
  }
  if (!force && isContainer(current)) return refuse(`${key} holds a list or a dictionary.`);
  if (!force && current !== undefined && isContainer(val)) return refuse(`${key} holds a plain value.`);
  try {
    return { comment: '', changes: store(editor, assignment), result: true };
  } catch (error) {
    if (error instanceof Obstacle) return refuse(`The value ${error.message} is in the way of ${key}.`);
    throw error;
  }
}

interface ListEdit {
  readonly key: string;
  readonly val: Value;
  readonly delimiter: string;
}

function storeList(editor: GrainEditor, { key, delimiter }: ListEdit, list: Value[]): Dict {
  return store(editor, { key, delimiter, val: list, force: true, destructive: false });
}

export function appendToGrain(editor: GrainEditor, edit: ListEdit & { readonly convert: boolean }): Plain {
  const { key, val, convert } = edit;
  const found = traverse(editor.grains, key, edit.delimiter);
  const list = found === undefined || (convert && found === null) ? [] : convert && !isList(found) ? [found] : found;
  if (!isList(list)) return `The grain ${key} is not a list. Pass convert=True to make it one.`;
  if (list.some((item) => equals(item, val))) return `The grain ${key} already lists ${repr(val)}.`;
  return storeList(editor, edit, [...list, ...(isList(val) ? val : [val])]);
}

export function removeFromGrain(editor: GrainEditor, edit: ListEdit): Plain {
  const { key, val } = edit;
  const list = traverse(editor.grains, key, edit.delimiter) ?? [];
  if (!isList(list)) return `The grain ${key} is not a list.`;
  const index = list.findIndex((item) => equals(item, val));
  return index < 0 ? `The grain ${key} does not list ${repr(val)}.` : storeList(editor, edit, list.toSpliced(index, 1));
}
