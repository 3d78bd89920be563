import { type Accumulators, accumulatedFor, defineState, keepAccumulated, type State } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { equals, isList, t } from '@muster/values';
import { targetPath } from './parameters.ts';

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
      keepAccumulated(context, filename, accumulators.set(name, gathered));
      return unchanged(`The accumulator ${name} for ${filename} has the text`);
    },
  });
}
