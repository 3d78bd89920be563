import { existsSync } from 'node:fs';
import { guardedUrl } from '@muster/host';
import {
  defineState,
  flag,
  type Observer,
  type Plan,
  planChange,
  type State,
  type Step,
  textList,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { equals, t } from '@muster/values';
import { configValues, matchingConfig, scopeOf, setConfig, unsetConfig } from '../config.ts';
import { GitReader, userParameters } from '../program.ts';
import { withoutGit } from './cloning.ts';

async function obstacleTo(
  context: Observer,
  {
    repo,
    user,
  }: {
    repo: string | undefined;
    user: string | undefined;
  },
): Promise<Plan | undefined> {
  return repo && !existsSync(repo) ? blocked(`There is no repository at ${repo}`) : withoutGit(context, user);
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
        const obstacle = await obstacleTo(context, args);
        if (obstacle) return obstacle;
        const [git, scope] = [new GitReader(context, args.repo || '/', args), scopeOf(args.global, args.repo)];
        const wanted = (multivar ?? [value ?? '']).map((each) => guardedUrl(context, each));
        const present = (await configValues(git, scope, name)).map((each) => guardedUrl(context, each));
        if (equals(present, wanted)) return unchanged(`${name} has this value`);
        const difference = { old: present.length > 0 ? present : null, new: wanted };
        return planChange(
          { would: `Would set ${name}`, done: `Set ${name}` },
          {
            changes: difference,
            async apply(acting) {
              await setConfig(git.writer(acting), scope, name, wanted);
              // As in Salt, only the report puts the difference under the key.
              return { changes: { [name]: difference } };
            },
          },
        );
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
        const obstacle = await obstacleTo(context, args);
        if (obstacle) return obstacle;
        const [git, scope] = [new GitReader(context, args.repo || '/', args), scopeOf(args.global, args.repo)];
        const changes = await matchingConfig(git, scope, `^${args.name.replace(/^\^|\$$/g, '')}$`, args.value_regex);
        if (changes.size === 0) return unchanged(`${args.name} is not set`);
        for (const value of [...changes.values()].flat()) guardedUrl(context, value);
        if (!args.all && [...changes.values()].some((values) => values.length > 1))
          return failed(`${args.name} has several values. Give all: True to remove them.`);
        const steps = [...changes].map(
          ([key, values]): Step => ({
            changes: new Map([[key, values]]),
            apply: (acting) => unsetConfig(git.writer(acting), scope, key, args.value_regex),
          }),
        );
        return planChange({ would: `Would unset ${args.name}`, done: `Unset ${args.name}` }, ...steps);
      },
    }),
  ];
}
