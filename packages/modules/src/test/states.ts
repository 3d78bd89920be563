import {
  defineState,
  flag,
  type Plan,
  planChange,
  routine,
  type State,
  spelledTruth,
  unsupported,
} from '@muster/runtime';
import { failed, type Trigger, unchanged } from '@muster/states';
import { isDict, isInt, isList, str, t, traverse, typeName, type Value } from '@muster/values';

const PRETENDED = { testing: { old: 'Unchanged', new: 'Something pretended to change' } };

function pretend(result: boolean, changes: boolean, comment: string | undefined, warnings?: string[]): Plan {
  const said = comment ?? (result ? 'Success!' : 'Failure!');
  if (!changes) return { ...(result ? unchanged(said) : failed(said)), warnings };
  const would = comment ?? `Would ${result ? 'succeed' : 'fail'} with changes`;
  return routine(
    planChange({ would, done: said, warnings }, { changes: PRETENDED, apply: () => ({ result, changes: PRETENDED }) }),
  );
}

interface Reaction {
  readonly result: unknown;
  readonly comment?: string | undefined;
  readonly changes?: unknown;
}

function react({ result, comment, changes }: Reaction, _context: unknown, { changed }: Trigger): Plan {
  // There is nothing to carry out, so as in Salt a dry run has the same result.
  const kind = result === false ? 'failed' : 'unchanged';
  return {
    kind,
    comment: comment || 'A watched state changed',
    changes: changes instanceof Map ? changes : { 'Requisites with changes': changed },
  };
}

const PILLAR_TYPES: Readonly<Record<string, (value: Value) => boolean>> = {
  present: () => true,
  boolean: (value) => typeof value === 'boolean',
  integer: (value) => isInt(value) || typeof value === 'boolean',
  string: (value) => typeof value === 'string',
  listing: isList,
  dictionary: isDict,
};

export function testStates(): State[] {
  const forWatch = {
    changes: t.any.optional().about('A dictionary to report when a watched state changes.'),
    comment: t.text.optional(),
  };
  const result = flag.optional().about('The result when a watched state changes.');
  const params = { name: t.any, ...forWatch, result };
  const chance = t
    .custom<boolean | 'Random'>('True, False or Random', (value) => (value === 'Random' ? value : spelledTruth(value)))
    .default(true)
    .ifEmpty(false);
  const roll = (choice: boolean | 'Random'): boolean => (choice === 'Random' ? Math.random() < 0.5 : choice);
  const texts = t.custom('text or a list of texts', (value) => (isList(value) ? value : [value]).map(str)).default([]);
  const fixed = (name: string, summary: string, result: boolean, changes: boolean): State =>
    defineState({
      name,
      summary,
      params,
      keywords: true,
      readOnly: true,
      plan: ({ comment }) => pretend(result, changes, comment),
      react,
    });
  return [
    fixed('test.nop', 'Do nothing. A place to hang requisites on.', true, false),
    fixed('test.succeed_without_changes', 'Succeed.', true, false),
    fixed('test.succeed_with_changes', 'Succeed, and report a change.', true, true),
    fixed('test.fail_without_changes', 'Fail.', false, false),
    fixed('test.fail_with_changes', 'Fail, and report a change.', false, true),
    defineState({
      name: 'test.configurable_test_state',
      summary: 'End as the arguments say.',
      params: {
        name: t.any,
        changes: chance,
        result: chance,
        comment: t.text.default(''),
        warnings: texts,
        allow_test_mode_failure: unsupported(false),
      },
      keywords: true,
      readOnly: true,
      plan: ({ result, changes, comment, warnings }) => pretend(roll(result), roll(changes), comment, warnings),
      react,
    }),
    defineState({
      name: 'test.show_notification',
      summary: 'Show a text as the comment.',
      params: { name: t.any, text: t.any, ...forWatch, result },
      keywords: true,
      readOnly: true,
      plan: ({ text }) => unchanged(str(text)),
      react,
    }),
    defineState({
      name: 'test.check_pillar',
      summary: 'Fail unless pillar keys exist and have the given types.',
      params: {
        name: t.any,
        present: texts,
        boolean: texts,
        integer: texts,
        string: texts,
        listing: texts,
        dictionary: texts,
        verbose: flag.default(false),
        ...forWatch,
        result,
      },
      plan({ verbose, present, boolean, integer, string, listing, dictionary }, { pillar }) {
        const wanted = { present, boolean, integer, string, listing, dictionary };
        const faults = Object.entries(wanted).flatMap(([kind, keys]) =>
          keys.flatMap((key) => {
            const value = traverse(pillar, key);
            if (value === undefined) return [`The pillar has no ${key}`];
            return PILLAR_TYPES[kind]?.(value)
              ? []
              : [`The pillar's ${key} is a ${typeName(value)}, where ${kind} was asked for`];
          }),
        );
        if (faults.length > 0) return failed(faults.join('\n'));
        return unchanged(verbose ? `As required: ${Object.values(wanted).flat().join(', ')}` : '');
      },
      react,
    }),
  ];
}
