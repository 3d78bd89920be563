import { defineState, planChange, type State } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { wholeNumber } from '../accounts/index.ts';
import {
  actOnChoice,
  actOnGroup,
  bestChoice,
  currentChoice,
  findLinkGroup,
  installAlternative,
} from './link-groups.ts';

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
      plan({ name, link, path, priority }) {
        const found = findLinkGroup(name);
        if (found?.link === link && found.priorities.get(path) === priority) {
          return unchanged(`${path} is a choice for ${name}`);
        }
        const changes = { name, link, path, priority };
        const choice = `a choice for ${name}, with priority ${priority}`;
        return planChange(
          { would: `${path} would be ${choice}`, done: `${path} is now ${choice}` },
          { changes, apply: async (acting) => void (await installAlternative(acting, changes)) },
        );
      },
    }),
    defineState({
      name: 'alternatives.remove',
      summary: 'Make sure that a path is not among the choices of an alternative.',
      params: { name, path },
      async plan({ name, path }) {
        const found = findLinkGroup(name);
        if (!found?.priorities.has(path)) return unchanged(`${path} is not a choice for ${name}`);
        const current = await currentChoice(name);
        return planChange(
          { would: `${path} would be withdrawn from ${name}`, done: `${path} was withdrawn from ${name}` },
          {
            changes: { path: (current === path ? bestChoice(found, path) : current) ?? '' },
            async apply(acting) {
              await actOnChoice(acting, 'remove', name, path);
              // The tool picks the successor, and passes over a choice whose file is gone.
              return { changes: { path: (await currentChoice(name)) ?? '' } };
            },
          },
        );
      },
    }),
    defineState({
      name: 'alternatives.set',
      summary: 'Make sure that an alternative points to one of its choices.',
      params: { name, path },
      async plan({ name, path }) {
        if ((await currentChoice(name)) === path) return unchanged(`${name} points to ${path}`);
        if (!findLinkGroup(name)?.priorities.has(path)) return blocked(`${path} is not a choice for ${name}`);
        return planChange(
          { would: `${name} would point to ${path}`, done: `${name} now points to ${path}` },
          { changes: { path }, apply: async (acting) => void (await actOnChoice(acting, 'set', name, path)) },
        );
      },
    }),
    defineState({
      name: 'alternatives.auto',
      summary: 'Make sure that an alternative follows the priorities of its choices.',
      params: { name },
      plan({ name }) {
        const found = findLinkGroup(name);
        if (!found) return blocked(`There is no alternative ${name}`);
        if (found.isAutomatic) return unchanged(`${name} follows the priorities`);
        return planChange(
          { would: `${name} would follow the priorities`, done: `${name} now follows the priorities` },
          {
            changes: { result: `using ${bestChoice(found) ?? 'no choice'} in auto mode` },
            // The report has the tool's own words.
            apply: async (acting) => ({ changes: { result: await actOnGroup(acting, 'auto', name) } }),
          },
        );
      },
    }),
  ];
}
