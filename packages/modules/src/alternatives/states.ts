import { defineCustomState as defineState, type State } from '@muster/runtime';
import { blocked, change, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { wholeNumber } from '../accounts/index.ts';
import { actOnChoice, actOnGroup, currentChoice, findLinkGroup, installAlternative } from './link-groups.ts';

export function alternativesStates(): State[] {
  const name = t.text.about('The name of the alternative, such as editor.');
  const path = t.text.about('The choice, such as /usr/bin/vim.');
  return [
    defineState({
      name: 'alternatives.install',
      summary: 'Make sure that a path is among the choices of an alternative.',
      params: {
        name,
        link: t.text.about('The link that it provides, such as /usr/bin/editor.'),
        path,
        priority: wholeNumber,
      },
      plan({ name, link, path, priority }, context) {
        const found = findLinkGroup(name);
        if (found?.link === link && found.priorities.get(path) === priority) {
          return unchanged(`${path} is a choice for ${name}`);
        }
        return change({ comment: `${path} would be a choice for ${name}, with priority ${priority}` }, async () => {
          const changes = { name, link, path, priority };
          await installAlternative(context, changes);
          return { comment: `${path} is now a choice for ${name}, with priority ${priority}`, changes };
        });
      },
    }),
    defineState({
      name: 'alternatives.remove',
      summary: 'Make sure that a path is not among the choices of an alternative.',
      params: { name, path },
      plan({ name, path }, context) {
        if (!findLinkGroup(name)?.priorities.has(path)) return unchanged(`${path} is not a choice for ${name}`);
        return change({ comment: `${path} would be withdrawn from ${name}` }, async () => {
          await actOnChoice(context, 'remove', name, path);
          return {
            comment: `${path} was withdrawn from ${name}`,
            changes: { path: (await currentChoice(name)) ?? '' },
          };
        });
      },
    }),
    defineState({
      name: 'alternatives.set',
      summary: 'Make sure that an alternative points to one of its choices.',
      params: { name, path },
      async plan({ name, path }, context) {
        if ((await currentChoice(name)) === path) return unchanged(`${name} points to ${path}`);
        if (!findLinkGroup(name)?.priorities.has(path)) return blocked(`${path} is not a choice for ${name}`);
        return change({ comment: `${name} would point to ${path}` }, async () => {
          await actOnChoice(context, 'set', name, path);
          return { comment: `${name} now points to ${path}`, changes: { path } };
        });
      },
    }),
    defineState({
      name: 'alternatives.auto',
      summary: 'Make sure that an alternative follows the priorities of its choices.',
      params: { name },
      plan({ name }, context) {
        const found = findLinkGroup(name);
        if (!found) return blocked(`There is no alternative ${name}`);
        if (found.isAutomatic) return unchanged(`${name} follows the priorities`);
        return change({ comment: `${name} would follow the priorities` }, async () => ({
          comment: `${name} now follows the priorities`,
          changes: { result: await actOnGroup(context, 'auto', name) },
        }));
      },
    }),
  ];
}
