import { anyPath, ExecutionError, existing, lookThrough, runQuery, runTool, valued } from '@muster/host';
import { applyPlan, defineFunction, type ExecutionFunction, succeeds } from '@muster/runtime';
import { t } from '@muster/values';
import { deviceNumbers, nodeParameters, planNode } from '../states/node.ts';

/** chattr would take a name that starts with one of its operators for more attributes. */
const asOperand = (path: string): string => path.replace(/^(?=[-+=])/, './');

export function specialFileFunctions(): ExecutionFunction[] {
  const letters = t.text.refined('letters', (text) => /^[a-z]+$/i.exec(text)?.[0]);
  return [
    defineFunction({
      name: 'file.mknod',
      summary: 'Make a named pipe or a device node, as the state of this name does.',
      example: '/run/queue p',
      params: nodeParameters,
      async run(args, context) {
        const { result = true, comment, changes } = await applyPlan(await planNode(args, context), context);
        if (!result) throw new ExecutionError(String(comment));
        return { name: args.name, changes, comment, result };
      },
    }),
    defineFunction({
      name: 'file.get_devmm',
      summary: 'Give the major and minor number of a device, or two zeros for anything else.',
      example: '/dev/null',
      params: { name: anyPath },
      run: ({ name }) => deviceNumbers(lookThrough(name)?.rdev ?? 0),
    }),
    defineFunction({
      name: 'file.lsattr',
      summary: 'Give the attributes of a file, or of the files in a folder, as lsattr spells them.',
      example: '/etc/resolv.conf',
      params: { path: anyPath },
      async run({ path }, context) {
        existing(path);
        const rows = (await runQuery(context, ['lsattr', '--', path])).matchAll(/^([\w-]+) (.+)/gm);
        return Object.fromEntries(
          [...rows].map(([, shown = '', name]) => [name, shown.match(/[aAcCdDeijPsStTu]/g) ?? []]),
        );
      },
    }),
    defineFunction({
      name: 'file.chattr',
      summary: 'Add attributes to files, or remove them.',
      example: '/etc/resolv.conf operator=add attributes=i',
      rest: anyPath,
      options: {
        operator: t.oneOf(['add', 'remove']).optional(),
        attributes: letters.optional(),
        flags: t.text
          .refined('some of R, V and f', (text) => /^[RVf]+$/.exec(text)?.[0])
          .optional()
          .about("chattr's own options."),
        version: t.text.optional().about("The file's generation number."),
      },
      run({ rest, operator, attributes, flags, version }, context) {
        if (!operator || !attributes || rest.length === 0)
          throw new ExecutionError('give at least one file, an operator and attributes');
        const options = [...[...(flags ?? '')].map((letter) => `-${letter}`), ...valued('-v', version)];
        const change = (operator === 'add' ? '+' : '-') + attributes;
        return succeeds(context, () => runTool(context, ['chattr', ...options, change, ...rest.map(asOperand)]));
      },
    }),
  ];
}
