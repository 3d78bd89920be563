import { SALT_VERSION } from '@muster/config';
import { defineFunction, type ExecutionFunction, optionsOf, withJobKeywords } from '@muster/runtime';
import { type Dict, repr, str, t, tuple, typeName, type Value } from '@muster/values';

function constant(name: string, summary: string, value: Value): ExecutionFunction {
  return defineFunction({ name, summary, quick: true, run: () => value });
}

function mirror(
  name: string,
  summary: string,
  show: (args: Value[], kwargs: Dict) => [Value, Value],
): ExecutionFunction {
  return defineFunction({
    name,
    summary,
    example: "1 two '[3]' four=4",
    quick: true,
    rest: t.any,
    keywords: true,
    run({ rest, keywords }, context) {
      const [args, kwargs] = show(rest, withJobKeywords(keywords, context));
      return { args, kwargs };
    },
  });
}

const classOf = (value: Value): string => `<class '${typeName(value)}'>`;

export function quickTestFunctions(): ExecutionFunction[] {
  return [
    constant('test.ping', 'Return True, to show that the minion takes jobs.', true),
    constant('test.true', 'Return True.', true),
    constant('test.false', 'Return False.', false),
    constant('test.version', 'Return the release of Salt that the minion is compatible with.', SALT_VERSION),
    mirror('test.arg', 'Return the arguments as they were read.', (args, kwargs) => [tuple(args), kwargs]),
    mirror('test.arg_clean', 'Return the arguments, without the keywords that describe the job.', (args, kwargs) => [
      tuple(args),
      new Map([...kwargs].filter(([name]) => !str(name).startsWith('__'))),
    ]),
    mirror('test.arg_repr', 'Return the arguments as Python would write them.', (args, kwargs) => [
      repr(tuple(args)),
      repr(kwargs),
    ]),
    mirror('test.arg_type', 'Return the types of the arguments.', (args, kwargs) => [
      args.map(classOf),
      new Map([...kwargs].map(([name, value]) => [name, classOf(value)])),
    ]),
    defineFunction({
      name: 'test.kwarg',
      summary: 'Return the keyword arguments.',
      example: 'one=1',
      quick: true,
      keywords: true,
      run: ({ keywords }, context) => withJobKeywords(keywords, context),
    }),
    defineFunction({
      name: 'test.echo',
      summary: 'Return the argument.',
      example: "'two words'",
      quick: true,
      params: { text: t.any },
      run: ({ text }) => text,
    }),
    defineFunction({
      name: 'test.outputter',
      summary: 'Return the argument, to try an outputter on it.',
      example: "'{a: [1, 2]}' --out yaml",
      quick: true,
      params: { data: t.any },
      run: ({ data }) => data,
    }),
    defineFunction({
      name: 'test.retcode',
      summary: 'Return True with the given return code.',
      example: '3',
      quick: true,
      params: { code: t.int.default(42) },
      run({ code }, context) {
        context.setRetcode(code);
        return true;
      },
    }),
    defineFunction({
      name: 'test.get_opts',
      hasSecretReturn: true,
      summary: "Return the minion's options.",
      quick: true,
      run: (_, context) => optionsOf(context),
    }),
    defineFunction({
      name: 'test.conf_test',
      summary: "Return the minion's option test.foo.",
      quick: true,
      run: (_, { config }) => config.opts.get('test.foo') ?? 'unconfigured',
    }),
  ];
}
