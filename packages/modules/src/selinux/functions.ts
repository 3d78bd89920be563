import { ExecutionError, oneWord, runQuery, runTool, tryTool } from '@muster/host';
import {
  blankable,
  commandReport,
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  localSource,
  succeeds,
} from '@muster/runtime';
import { t } from '@muster/values';
import { booleanName, onOrOff, policyBooleans, settingBooleans } from './booleans.ts';
import {
  contextParams,
  differingParts,
  editingFileRule,
  FILE_TYPES,
  fileRules,
  fileSpec,
  fileType,
} from './file-contexts.ts';
import { configuredMode, controlFolder, modeName, runningMode, setMode } from './mode.ts';
import { moduleState, type PolicyModule, policyModules } from './modules.ts';
import { editingPort, portOf, portParams, portRule, portType, shownPortRule } from './ports.ts';
import { relabelled, restorecon } from './relabelling.ts';

const didRun = (context: FunctionContext, argv: readonly string[]): Promise<boolean> =>
  succeeds(context, () => runTool(context, argv));

function modeFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'selinux.selinux_fs_path',
      summary: "Return the folder of the kernel's SELinux controls, or None if SELinux is disabled.",
      readOnly: true,
      run: (_, { host }) => controlFolder(host) ?? null,
    }),
    defineFunction({
      name: 'selinux.getenforce',
      summary: 'Return the mode that SELinux is in.',
      readOnly: true,
      run: (_, { host }) => runningMode(host),
    }),
    defineFunction({
      name: 'selinux.getconfig',
      summary: 'Return the mode that SELinux will boot in.',
      readOnly: true,
      run: (_, { host }) => configuredMode(host) ?? null,
    }),
    defineFunction({
      name: 'selinux.setenforce',
      summary: 'Set the mode, now and for the next boot, and return the mode that SELinux is then in.',
      example: 'enforcing',
      params: { mode: modeName },
      async run({ mode }, { host }) {
        await setMode(host, mode);
        return runningMode(host);
      },
    }),
  ];
}

function booleanFunctions(): ExecutionFunction[] {
  const persist = flag.default(false).about('Also after a reboot.');
  return [
    defineFunction({
      name: 'selinux.list_sebool',
      summary: "Return the policy's booleans, each with its value now and after a reboot.",
      readOnly: true,
      run: async (_, context) => Object.fromEntries(await policyBooleans(context)),
    }),
    defineFunction({
      name: 'selinux.getsebool',
      summary: "Return a boolean's value now and after a reboot.",
      example: 'httpd_can_sendmail',
      readOnly: true,
      params: { boolean: t.text },
      run: async ({ boolean }, context) => (await policyBooleans(context)).get(boolean) ?? {},
    }),
    defineFunction({
      name: 'selinux.setsebool',
      summary: 'Set a boolean.',
      example: 'httpd_can_sendmail on persist=True',
      params: { boolean: booleanName, value: onOrOff, persist },
      run: ({ boolean, value, persist }, context) =>
        didRun(context, settingBooleans(new Map([[boolean, value]]), persist)),
    }),
    defineFunction({
      name: 'selinux.setsebools',
      summary: 'Set several booleans at once.',
      example: "'{httpd_can_sendmail: on, virt_use_usb: off}'",
      params: { pairs: t.dict, persist },
      run({ pairs, persist }, context) {
        const values = [...pairs].map(
          ([name, value]) => [booleanName.readAt('pairs', name), onOrOff.readAt('pairs', value)] as const,
        );
        return didRun(context, settingBooleans(new Map(values), persist));
      },
    }),
  ];
}

function moduleFunctions(): ExecutionFunction[] {
  const shown = ({ isEnabled }: PolicyModule) => ({ Enabled: isEnabled, Version: null });
  return [
    defineFunction({
      name: 'selinux.list_semod',
      summary: "Return the policy's modules.",
      readOnly: true,
      run: async (_, context) =>
        Object.fromEntries(Array.from(await policyModules(context), ([name, module]) => [name, shown(module)])),
    }),
    defineFunction({
      name: 'selinux.getsemod',
      summary: 'Say whether a module is enabled.',
      example: 'apache',
      readOnly: true,
      params: { module: t.text },
      async run({ module }, context) {
        const held = (await policyModules(context)).get(module);
        return held ? shown(held) : {};
      },
    }),
    defineFunction({
      name: 'selinux.setsemod',
      summary: 'Enable or disable a module.',
      example: 'apache Disabled',
      params: { module: oneWord, state: moduleState },
      run: ({ module, state }, context) => didRun(context, ['semodule', `--${state ? 'enable' : 'disable'}=${module}`]),
    }),
    defineFunction({
      name: 'selinux.install_semod',
      summary: 'Install the module in a .pp or .cil file.',
      example: 'salt://selinux/app.pp',
      params: { module_path: t.text },
      async run({ module_path }, context) {
        const path = await localSource(context, module_path);
        if (path === undefined) throw new ExecutionError(`there is no file ${module_path}`);
        return didRun(context, ['semodule', `--install=${path}`]);
      },
    }),
    defineFunction({
      name: 'selinux.remove_semod',
      summary: 'Remove a module.',
      example: 'app',
      params: { module: oneWord },
      run: ({ module }, context) => didRun(context, ['semodule', `--remove=${module}`]),
    }),
  ];
}

function fileContextFunctions(): ExecutionFunction[] {
  const rule = { name: fileSpec, filetype: blankable(fileType), ...contextParams };
  const paths = { name: t.text, recursive: flag.default(false) };
  return [
    defineFunction({
      name: 'selinux.filetype_id_to_string',
      summary: 'Return the words for a kind of file that semanage knows by a letter.',
      readOnly: true,
      params: { filetype: fileType.default('a') },
      run: ({ filetype }) => FILE_TYPES[filetype],
    }),
    defineFunction({
      name: 'selinux.fcontext_get_policy',
      summary: 'Return the rule for exactly this pattern of paths, or None.',
      example: "'/var/www(/.*)?'",
      readOnly: true,
      params: rule,
      run: async (args, context) =>
        (await fileRules(context, args)).find((held) => differingParts(held, args).length === 0) ?? null,
    }),
    defineFunction({
      name: 'selinux.fcontext_add_policy',
      summary: 'Add or change the rule for a pattern of paths.',
      example: "'/srv/app(/.*)?' sel_type=httpd_sys_content_t",
      params: rule,
      async run(args, context) {
        const held = await fileRules(context, { ...args, filetype: args.filetype ?? 'a' });
        return commandReport(context, await tryTool(context, editingFileRule(held[0] ? 'modify' : 'add', args, args)));
      },
    }),
    defineFunction({
      name: 'selinux.fcontext_delete_policy',
      summary: 'Delete the local rule for a pattern of paths.',
      params: rule,
      run: async (args, context) => commandReport(context, await tryTool(context, editingFileRule('delete', args))),
    }),
    defineFunction({
      name: 'selinux.fcontext_policy_is_applied',
      summary: 'Return what restorecon would relabel, which is an empty text if all is as the policy says.',
      readOnly: true,
      params: paths,
      run: async ({ name, recursive }, context) =>
        (await runQuery(context, restorecon(name, { recursive, isForced: false, isPreview: true }))).trimEnd(),
    }),
    defineFunction({
      name: 'selinux.fcontext_apply_policy',
      summary: 'Give a path the label that the policy has for it.',
      example: '/srv/app recursive=True',
      params: paths,
      async run({ name, recursive }, context) {
        const result = await tryTool(context, restorecon(name, { recursive, isForced: true, isPreview: false }));
        return { ...commandReport(context, result), changes: relabelled(result.stdout) };
      },
    }),
  ];
}

function portFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'selinux.port_get_policy',
      summary: 'Return the rule for exactly this port or range, or None.',
      example: 'tcp/80',
      readOnly: true,
      params: { name: t.text, sel_type: blankable(portType), ...portParams },
      async run(args, context) {
        const held = await portRule(context, portOf(args));
        return held?.type === (args.sel_type ?? held?.type) ? shownPortRule(portOf(args), held) : null;
      },
    }),
    ...(['add', 'modify'] as const).map((action) =>
      defineFunction({
        name: `selinux.port_${action}_policy`,
        summary: `Give a type to a port or range that has ${action === 'add' ? 'no' : 'a'} rule.`,
        example: 'tcp/8081 http_port_t',
        params: { name: t.text, sel_type: portType, ...portParams, sel_range: blankable(oneWord) },
        run: async (args, context) =>
          commandReport(
            context,
            await tryTool(context, editingPort(action, portOf(args), args.sel_type, args.sel_range)),
          ),
      }),
    ),
    defineFunction({
      name: 'selinux.port_delete_policy',
      summary: 'Delete the local rule for a port or range.',
      example: 'tcp/8081',
      params: { name: t.text, ...portParams },
      run: async (args, context) => commandReport(context, await tryTool(context, editingPort('delete', portOf(args)))),
    }),
  ];
}

export function selinuxFunctions(): ExecutionFunction[] {
  return [modeFunctions, booleanFunctions, moduleFunctions, fileContextFunctions, portFunctions].flatMap((rows) =>
    rows(),
  );
}
