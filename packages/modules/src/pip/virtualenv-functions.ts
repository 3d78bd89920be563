import { join } from 'node:path';
import { runTool } from '@muster/host';
import { defineFunction, type ExecutionFunction, type MinionRuntime, moot, strictFlag } from '@muster/runtime';
import { t } from '@muster/values';
import { placeParameters } from './parameters.ts';
import { createEnvironment, creationParameters } from './virtualenv.ts';

/** What the environment's Python makes of an expression. `words` are its `sys.argv[1:]`. */
async function evaluate(runtime: MinionRuntime, venv: string, module: string, expression: string, ...words: string[]) {
  const program = `import sys, ${module}; print(${expression})`;
  return (await runTool(runtime, [join(venv, 'bin/python'), '-c', program, ...words])).trimEnd();
}

export function virtualenvFunctions(): ExecutionFunction[] {
  const { user, use_vt } = placeParameters;
  const venv = t.text.about("The environment's folder.");
  return [
    defineFunction({
      name: 'virtualenv.create',
      summary: 'Create a Python virtual environment.',
      example: '/srv/venv',
      params: {
        path: t.text,
        ...creationParameters,
        upgrade: strictFlag.default(false),
        user,
        use_vt,
        saltenv: moot('Nothing is fetched from the file server.'),
      },
      async run(bound, context) {
        const result = await createEnvironment(context, bound.path, bound, { user: bound.user });
        context.setRetcode(result.retcode);
        return { ...result };
      },
    }),
    defineFunction({
      name: 'virtualenv.get_site_packages',
      summary: "Give the folder of an environment's packages.",
      example: '/srv/venv',
      params: { venv },
      run: (bound, context) => evaluate(context, bound.venv, 'sysconfig', 'sysconfig.get_path("purelib")'),
    }),
    defineFunction({
      name: 'virtualenv.get_distribution_path',
      summary: 'Give the folder that a package is installed in.',
      example: '/srv/venv django',
      params: { venv, distribution: t.text },
      run: ({ venv, distribution }, context) =>
        evaluate(context, venv, 'importlib.metadata as m', 'm.distribution(sys.argv[1]).locate_file("")', distribution),
    }),
  ];
}
