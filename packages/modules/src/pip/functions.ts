import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import { t } from '@muster/values';
import { pipInstall } from './install.ts';
import {
  installDefaults,
  installParameters,
  requirementList as pkgs,
  placeParameters,
  uninstallParameters,
} from './parameters.ts';
import { pipWork, readRequirement } from './plan.ts';
import { askPip, canonicalName, distributions, freeze } from './program.ts';
import { namesInFiles, pipUninstall } from './uninstall.ts';

export function pipFunctions(): ExecutionFunction[] {
  const { use_vt, ...place } = placeParameters;
  return [
    defineFunction({
      name: 'pip.install',
      summary: 'Install Python packages.',
      example: 'django,flask bin_env=/srv/venv',
      params: { pkgs, ...installParameters },
      async run(bound, context) {
        if (bound.pkgs.length + bound.requirements.length + bound.editable.length + bound.extra_args.length === 0)
          return { retcode: 0, stdout: 'No package was named' };
        const { unreachable, log: _, report: __, ...result } = await pipInstall(context, bound, bound.pkgs);
        const retcode = result.retcode || (unreachable && bound.upgrade ? 1 : 0);
        context.setRetcode(retcode);
        return { ...result, retcode, stderr: [result.stderr.trimEnd(), unreachable].filter(Boolean).join('\n') };
      },
    }),
    defineFunction({
      name: 'pip.uninstall',
      summary: 'Remove Python packages.',
      example: 'django',
      params: { pkgs, ...uninstallParameters },
      async run(bound, context) {
        const result = await pipUninstall(context, bound, [...bound.pkgs, ...(await namesInFiles(context, bound))]);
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
      params: { prefix: t.text.default(''), ...place, use_vt },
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
      run: async (place, context) => (await askPip(context, place, ['--version'])).split(' ')[1] ?? null,
    }),
  ];
}
