import { anyPath } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, optionalText, succeeds } from '@muster/runtime';
import { LABEL_PARTS, labelText, setLabel } from '../selinux.ts';

export function labelFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'file.get_selinux_context',
      summary: "Return a path's SELinux label, or the text that callers know from Salt if it has none.",
      example: '/etc/hosts',
      params: { path: anyPath },
      run: async ({ path }, context) =>
        (await labelText(context, path)) ?? `No selinux context information is available for ${path}`,
    }),
    defineFunction({
      name: 'file.set_selinux_context',
      summary: "Set parts of a path's SELinux label and return it, or return False.",
      example: '/srv/www type=httpd_sys_content_t',
      params: {
        path: anyPath,
        user: optionalText,
        role: optionalText,
        type: optionalText,
        range: optionalText,
        persist: flag.default(false).about('Adds the label to the policy too.'),
      },
      async run(args, context) {
        if (LABEL_PARTS.every((part) => args[part] === undefined)) return false;
        if (!(await succeeds(context, () => setLabel(context, args.path, args, args.persist)))) return false;
        return (await labelText(context, args.path)) ?? false;
      },
    }),
  ];
}
