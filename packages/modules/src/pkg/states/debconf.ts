import { defineState, moot, type Plan, type PlanContext, planChange, type State, unsupported } from '@muster/runtime';
import { unchanged } from '@muster/states';
import { str, t } from '@muster/values';
import { readSelections, type Selection, selectionOf, setSelections, unanswered } from '../debconf.ts';

async function answered(context: PlanContext, selections: readonly Selection[]): Promise<Plan> {
  const pending = await unanswered(context, selections);
  if (pending.length === 0) return unchanged('debconf has these answers');
  const shown = (prefix: string) =>
    Object.fromEntries(
      pending.map(({ question, type, value }) => [
        question,
        prefix + (type === 'password' ? '(password hidden)' : value),
      ]),
    );
  return planChange(
    { would: 'These answers would be set', done: 'These answers were set' },
    {
      // Salt words the preview and the report differently.
      changes: shown('New value: '),
      apply: (acting) => setSelections(acting, pending).then(() => ({ changes: shown('') })),
    },
  );
}

export function debconfStates(): State[] {
  const answer = t.record({ type: t.text, value: t.any.default('') });
  return [
    defineState({
      name: 'debconf.set',
      summary: "Make sure that a package's questions have the given answers.",
      params: {
        name: t.text.about('The package.'),
        data: t.dict.unlisted().about('Each question with its type and value.'),
      },
      plan({ name, data }, context) {
        const selections = [...data].map(([question, given]) => {
          const { type, value } = answer.readAt(str(question), given);
          return selectionOf(name, str(question), type, value);
        });
        return answered(context, selections);
      },
    }),
    defineState({
      name: 'debconf.set_file',
      summary: 'Make sure that debconf has the answers in a file of selections.',
      params: {
        name: t.text,
        source: t.text,
        template: t.text.optional(),
        context: t.dict.optional(),
        defaults: t.dict.optional(),
        makedirs: moot('The file is rendered in memory.'),
        pillar: unsupported().secret(),
      },
      plan: async (args, context) =>
        answered(context, await readSelections(context, { ...args, saltenv: context.saltenv })),
    }),
  ];
}
