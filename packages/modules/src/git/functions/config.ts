import { ExecutionError, operand } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, textList } from '@muster/runtime';
import { t } from '@muster/values';
import { configValues, matchingConfig, scopeOf, setConfig } from '../config.ts';
import { cwd, given, local, open } from './common.ts';

export function gitConfigFunctions(): ExecutionFunction[] {
  const place = { cwd: cwd.optional(), ...local };
  const [global, all] = [flag.default(false), flag.default(false)];
  return [
    defineFunction({
      name: 'git.config_get',
      summary: "Give a value of git's configuration.",
      example: 'user.name global=True',
      params: { key: t.text, ...place },
      options: { global, all },
      async run(args, context) {
        const values = await configValues(await open(context, args), scopeOf(args.global, args.cwd), args.key);
        return args.all && values.length > 0 ? values : (values.at(-1) ?? null);
      },
    }),
    ...['git.config_get_regexp', 'git.config_get_regex'].map((name) =>
      defineFunction({
        name,
        summary: "Give the keys of git's configuration that match.",
        example: "'^user' global=True",
        params: { key: t.text, value_regex: t.text.optional(), ...place },
        options: { global },
        run: async (args, context) =>
          matchingConfig(await open(context, args), scopeOf(args.global, args.cwd), args.key, args.value_regex),
      }),
    ),
    defineFunction({
      name: 'git.config_set',
      summary: "Set a key of git's configuration, and give its values.",
      example: 'http.proxy proxy.example.com:8080 global=True',
      params: { key: t.text, value: t.text.optional(), multivar: textList.optional(), ...place },
      options: { global, add: flag.default(false).about("Adds value to the key's values.") },
      async run(args, context) {
        const { key, value, multivar } = args;
        if ((value === undefined) === (multivar === undefined))
          throw new ExecutionError('give either value or multivar');
        const [git, scope] = [await open(context, args), scopeOf(args.global, args.cwd)];
        if (args.add && value !== undefined) await git.run('config', scope, '--add', operand(key, 'key'), value);
        else await setConfig(git, scope, key, multivar ?? [value ?? '']);
        return configValues(git, scope, key);
      },
    }),
    defineFunction({
      name: 'git.config_unset',
      summary: "Remove a key from git's configuration.",
      example: 'http.proxy global=True',
      params: { key: t.text, value_regex: t.text.optional(), ...place },
      options: { global, all: all.about('Allows several values to go.') },
      async run(args, context) {
        const [git, scope] = [await open(context, args), scopeOf(args.global, args.cwd)];
        const what = [operand(args.key, 'key'), ...given(args.value_regex)];
        if ((await git.ask('config', scope, '--get-all', ...what)) === undefined)
          throw new ExecutionError(`${args.key} has no such value`);
        await git.run('config', scope, args.all ? '--unset-all' : '--unset', ...what);
        return true;
      },
    }),
  ];
}
