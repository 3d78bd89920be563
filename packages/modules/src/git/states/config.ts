import { existsSync } from 'node:fs';
import { guardedUrl } from '@muster/host';
import type { Plan } from '@muster/runtime';
import { defineCustomState as defineState, flag, type State, textList } from '@muster/runtime';
import { blocked, change, failed, unchanged } from '@muster/states';
import { equals, t } from '@muster/values';
import { configValues, matchingConfig, scopeOf, setConfig, unsetConfig } from '../config.ts';
import { Git, userParameters } from '../program.ts';
import { withoutGit } from './cloning.ts';

async function obstacleTo({
  repo,
  user,
}: {
  repo: string | undefined;
  user: string | undefined;
}): Promise<Plan | undefined> {
  return repo && !existsSync(repo) ? blocked(`There is no repository at ${repo}`) : withoutGit(user);
}

export function gitConfigStates(): State[] {
  const place = { repo: t.text.optional(), global: flag.default(false), ...userParameters };
  return [
    defineState({
      name: 'git.config_set',
      summary: "Give a key of git's configuration a value.",
      params: {
        name: t.text,
        value: t.text.optional(),
        multivar: textList.optional().about('Several values.'),
        ...place,
      },
      async plan(args, context) {
        const { name, value, multivar } = args;
        if ((value === undefined) === (multivar === undefined)) return failed('Give either value or multivar');
        const obstacle = await obstacleTo(args);
        if (obstacle) return obstacle;
        const [git, scope] = [new Git(context, args.repo || '/', args), scopeOf(args.global, args.repo)];
        const wanted = (multivar ?? [value ?? '']).map((each) => guardedUrl(context, each));
        const present = (await configValues(git, scope, name)).map((each) => guardedUrl(context, each));
        if (equals(present, wanted)) return unchanged(`${name} has this value`);
        const difference = { old: present.length > 0 ? present : null, new: wanted };
        return change({ comment: `Would set ${name}`, changes: difference }, async () => {
          await setConfig(git, scope, name, wanted);
          return { comment: `Set ${name}`, changes: { [name]: difference } };
        });
      },
    }),
    defineState({
      name: 'git.config_unset',
      summary: "Remove keys from git's configuration.",
      params: {
        name: t.text.about('A key, or a regular expression for keys.'),
        value_regex: t.text.optional(),
        all: flag.default(false).about('Allows several values of one key to go.'),
        ...place,
      },
      async plan(args, context) {
        const obstacle = await obstacleTo(args);
        if (obstacle) return obstacle;
        const [git, scope] = [new Git(context, args.repo || '/', args), scopeOf(args.global, args.repo)];
        const changes = await matchingConfig(git, scope, `^${args.name.replace(/^\^|\$$/g, '')}$`, args.value_regex);
        if (changes.size === 0) return unchanged(`${args.name} is not set`);
        for (const value of [...changes.values()].flat()) guardedUrl(context, value);
        if (!args.all && [...changes.values()].some((values) => values.length > 1))
          return failed(`${args.name} has several values. Give all: True to remove them.`);
        return change({ comment: `Would unset ${args.name}`, changes }, async () => {
          for (const key of changes.keys()) await unsetConfig(git, scope, key, args.value_regex);
          return { comment: `Unset ${args.name}`, changes };
        });
      },
    }),
  ];
}
