import { defineFunction, type ExecutionFunction, orReason } from '@muster/runtime';
import { t } from '@muster/values';
import { wholeNumber } from '../accounts/index.ts';
import { actOnChoice, actOnGroup, currentChoice, findLinkGroup, installAlternative } from './link-groups.ts';

export function alternativesFunctions(): ExecutionFunction[] {
  const [name, path] = [t.text, t.text];
  return [
    defineFunction({
      name: 'alternatives.show_current',
      summary: 'Return the path that an alternative points to, or False.',
      example: 'editor',
      params: { name },
      run: async ({ name }) => (await currentChoice(name)) ?? false,
    }),
    defineFunction({
      name: 'alternatives.show_link',
      summary: 'Return the link that an alternative provides, or False.',
      example: 'editor',
      params: { name },
      run: ({ name }) => findLinkGroup(name)?.link ?? false,
    }),
    defineFunction({
      name: 'alternatives.display',
      summary: "Return the system's own description of an alternative.",
      example: 'editor',
      params: { name },
      run: ({ name }, context) => orReason(context, () => actOnGroup(context, 'display', name)),
    }),
    defineFunction({
      name: 'alternatives.check_exists',
      summary: 'Say whether a path is among the choices of an alternative.',
      params: { name, path },
      run: ({ name, path }) => findLinkGroup(name)?.priorities.has(path) ?? false,
    }),
    defineFunction({
      name: 'alternatives.check_installed',
      summary: 'Say whether a path is the current choice of an alternative.',
      params: { name, path },
      run: async ({ name, path }) => (await currentChoice(name)) === path,
    }),
    defineFunction({
      name: 'alternatives.install',
      summary: 'Add a choice to an alternative.',
      example: 'editor /usr/bin/editor /usr/bin/vim 50',
      params: { name, link: t.text, path, priority: wholeNumber },
      run: (args, context) => orReason(context, () => installAlternative(context, args)),
    }),
    defineFunction({
      name: 'alternatives.remove',
      summary: 'Withdraw a choice from an alternative.',
      params: { name, path },
      run: ({ name, path }, context) => orReason(context, () => actOnChoice(context, 'remove', name, path)),
    }),
    defineFunction({
      name: 'alternatives.set',
      summary: 'Point an alternative at one of its choices, whatever the priorities.',
      params: { name, path },
      run: ({ name, path }, context) => orReason(context, () => actOnChoice(context, 'set', name, path)),
    }),
    defineFunction({
      name: 'alternatives.auto',
      summary: 'Let an alternative follow the priorities again.',
      params: { name },
      run: ({ name }, context) => orReason(context, () => actOnGroup(context, 'auto', name)),
    }),
  ];
}
