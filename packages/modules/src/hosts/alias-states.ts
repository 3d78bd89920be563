import { oneWord } from '@muster/host';
import { defineState, planSteps, type State } from '@muster/runtime';
import { unchanged } from '@muster/states';
import { aliasTarget, mailAliases, setMailAlias } from './aliases-file.ts';

export function aliasStates(): State[] {
  const tight = (text: string | undefined): string | undefined => text?.replace(/\s*,\s*/g, ',');
  return [
    defineState({
      name: 'alias.present',
      summary: 'Make sure that a mail alias exists.',
      params: { name: oneWord, target: aliasTarget },
      plan: ({ name, target }, context) =>
        tight(mailAliases(context).get(name)) === tight(target)
          ? unchanged(`The alias ${name} has this target`)
          : planSteps(`The alias ${name}`, [
              { verb: 'set', changes: { alias: name }, apply: (acting) => setMailAlias(acting, name, target) },
            ]),
    }),
    defineState({
      name: 'alias.absent',
      summary: 'Make sure that a mail alias does not exist.',
      params: { name: oneWord },
      plan: ({ name }, context) =>
        mailAliases(context).has(name)
          ? planSteps(`The alias ${name}`, [
              { verb: 'removed', changes: { alias: name }, apply: (acting) => setMailAlias(acting, name, undefined) },
            ])
          : unchanged(`There is no alias ${name}`),
    }),
  ];
}
