import { isList, str, t } from '@muster/values';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { operand, tryTool } from '../host/tool.ts';
import { unused } from '../parameters.ts';
import { pipInstall } from '../tools/pip/install.ts';
import { installDefaults, installParameters, placeParameters } from '../tools/pip/parameters.ts';
import { pipWork, readRequirement } from '../tools/pip/plan.ts';
import { canonicalName, distributions, freeze, runPip, tryPip } from '../tools/pip/program.ts';
import { creationCommand, creationParameters } from '../tools/pip/virtualenv.ts';

export function pipFunctions(): ExecutionFunction[] {
  // A comma before a comparison continues a specifier.
  const pkgs = t
    .custom('requirements, as a list or separated by commas', (value) =>
      isList(value) ? value.map(str) : str(value).split(/,(?!\s*[<>=!~])/),
    )
    .default([]);
  const { requirements, ...install } = installParameters;
  return [
    defineFunction({
      name: 'pip.install',
      summary: 'Install Python packages.',
      example: 'django,flask bin_env=/srv/venv',
      params: { pkgs, requirements, ...install },
      async run(bound, context) {
        const { unreachable, ...result } = await pipInstall(context, bound, bound.pkgs);
        const retcode = result.retcode || (unreachable && bound.upgrade ? 1 : 0);
        context.setRetcode(retcode);
        return { ...result, retcode, stderr: [result.stderr.trimEnd(), unreachable].filter(Boolean).join('\n') };
      },
    }),
    defineFunction({
      name: 'pip.uninstall',
      summary: 'Remove Python packages.',
      example: 'django',
      params: { pkgs, requirements: t.text.optional(), ...placeParameters, extra_args: install.extra_args },
      async run(bound, context) {
        const listed = bound.requirements ? ['--requirement', bound.requirements] : [];
        const result = await tryPip(context, bound, [
          'uninstall',
          '--yes',
          ...listed,
          ...bound.extra_args,
          ...bound.pkgs.map((name) => operand(name, 'package')),
        ]);
        context.setRetcode(result.retcode);
        return { ...result };
      },
    }),
    defineFunction({
      name: 'pip.freeze',
      summary: 'List the installed Python packages as requirements.',
      params: placeParameters,
      run: (place, context) => freeze(context, place),
    }),
    defineFunction({
      name: 'pip.list',
      summary: 'Give the installed Python packages and their versions.',
      params: { prefix: t.text.default(''), ...placeParameters },
      async run(bound, context) {
        const found = [...(await distributions(context, bound))].filter(([name]) =>
          name.startsWith(canonicalName(bound.prefix)),
        );
        return new Map(found.map(([, { name, version }]) => [name, version]));
      },
    }),
    defineFunction({
      name: 'pip.is_installed',
      summary: 'Tell whether a Python package is installed.',
      example: 'django',
      params: { pkgname: t.text, ...placeParameters },
      run: async (bound, context) => (await distributions(context, bound)).has(canonicalName(bound.pkgname)),
    }),
    defineFunction({
      name: 'pip.upgrade_available',
      summary: 'Tell whether an installed Python package has a newer version.',
      example: 'django',
      params: { pkg: t.text, ...placeParameters },
      run: async (bound, context) =>
        (await distributions(context, bound)).has(canonicalName(bound.pkg)) &&
        (await pipWork(context, { ...installDefaults(), ...bound, upgrade: true }, [readRequirement(bound.pkg)]))
          .isNeeded,
    }),
    defineFunction({
      name: 'pip.version',
      summary: "Give pip's own version.",
      params: { bin_env: placeParameters.bin_env, cwd: placeParameters.cwd, user: placeParameters.user },
      run: async (place, context) => (await runPip(context, place, ['--version'])).split(' ')[1] ?? null,
    }),
    defineFunction({
      name: 'virtualenv.create',
      summary: 'Create a Python virtual environment.',
      example: '/srv/venv',
      params: { path: t.text, ...creationParameters },
      options: { user: t.text.optional(), use_vt: unused },
      async run(bound, context) {
        const result = await tryTool(context, creationCommand(context, bound.path, bound), { user: bound.user });
        context.setRetcode(result.retcode);
        return { ...result };
      },
    }),
  ];
}
