import { failed, unchanged } from '@muster/states';
import { equals, isList, t, type Value } from '@muster/values';
import { defineState, type State, type StateContext } from '../define.ts';
import { targetPath } from './parameters.ts';

type Accumulators = Map<Value, Value[]>;

const keyFor = (filename: string): string => `accumulated for ${filename}`;

/** What earlier states of this run have gathered for a file, by the name of the accumulator. */
export function accumulatedFor({ run }: StateContext, filename: string): Accumulators | undefined {
  return run.facts.get(keyFor(filename)) as Accumulators | undefined;
}

export function accumulatedState(): State {
  return defineState({
    name: 'file.accumulated',
    summary: 'Gather text for a later file.managed template or file.blockreplace.',
    params: {
      name: t.text.about("The accumulator's name."),
      filename: targetPath.about('The file whose state gets the text.'),
      text: t.any.about('A text, or a list of them.'),
    },
    plan({ name, filename, text }, context) {
      if (text === null) return failed('There is no text to accumulate');
      if (!['require_in', 'watch_in'].some((requisite) => context.low.has(requisite))) {
        return failed(`The accumulator ${name} needs a require_in or watch_in that names the state of ${filename}`);
      }
      const accumulators: Accumulators = accumulatedFor(context, filename) ?? new Map();
      const gathered = accumulators.get(name) ?? [];
      for (const item of isList(text) ? text : [text]) {
        if (!gathered.some((known) => equals(known, item))) gathered.push(item);
      }
      context.run.facts.set(keyFor(filename), accumulators.set(name, gathered));
      return unchanged(`The accumulator ${name} for ${filename} has the text`);
    },
  });
}
