import { runQuery } from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext, flag } from '@muster/runtime';
import { t } from '@muster/values';
import { readSelections, selectionOf, setSelections } from '../debconf.ts';

async function selectionsByOwner(context: FunctionContext, withEmpty: boolean): Promise<Map<string, string[][]>> {
  const byOwner = new Map<string, string[][]>();
  for (const line of (await runQuery(context, ['debconf-get-selections'])).match(/^[^#\n].*/gm) ?? []) {
    const [owner = '', question = '', type = '', value = ''] = line.split('\t');
    if (withEmpty || value) byOwner.set(owner, [...(byOwner.get(owner) ?? []), [question, type, value]]);
  }
  return byOwner;
}

export function debconfFunctions(): ExecutionFunction[] {
  const saltenv = t.text.optional();
  return [
    defineFunction({
      name: 'debconf.get_selections',
      summary: "Return every package's questions, with their types and answers. It needs debconf-utils.",
      params: { fetchempty: flag.default(true).about('Includes the questions that have no answer.') },
      run: ({ fetchempty }, context) => selectionsByOwner(context, fetchempty),
    }),
    defineFunction({
      name: 'debconf.show',
      summary: "Return one package's questions, with their types and answers. It needs debconf-utils.",
      example: 'postfix',
      params: { name: t.text },
      run: async ({ name }, context) => (await selectionsByOwner(context, true)).get(name) ?? null,
    }),
    defineFunction({
      name: 'debconf.set',
      summary: "Answer one of a package's questions.",
      example: 'postfix postfix/mailname string example.org',
      params: { package: t.text, question: t.text, type: t.text, value: t.text },
      rest: t.text,
      async run({ package: owner, question, type, value, rest }, context) {
        await setSelections(context, [selectionOf(owner, question, type, [value, ...rest].join(' '))]);
        return true;
      },
    }),
    defineFunction({
      name: 'debconf.set_file',
      summary: 'Answer questions from a file of selections.',
      example: 'salt://postfix/selections',
      params: { path: t.text, saltenv },
      async run({ path, saltenv }, context) {
        await setSelections(context, await readSelections(context, { source: path, saltenv }));
        return true;
      },
    }),
    defineFunction({
      name: 'debconf.set_template',
      summary: 'Answer questions from a template of selections.',
      params: { path: t.text, template: t.text, context: t.dict.optional(), defaults: t.dict.optional(), saltenv },
      async run(args, context) {
        await setSelections(context, await readSelections(context, { ...args, source: args.path }));
        return true;
      },
    }),
  ];
}
