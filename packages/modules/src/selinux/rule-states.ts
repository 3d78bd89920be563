import { isDeepStrictEqual } from 'node:util';
import { forgetObservations, oneWord, runQuery, runTool } from '@muster/host';
import { blankable, defineState, flag, planSteps, type State, withoutTool } from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { t } from '@muster/values';
import {
  contextParams,
  differingParts,
  editingFileRule,
  FILE_TYPES,
  fileRules,
  fileSpec,
  fileType,
  someParts,
} from './file-contexts.ts';
import { runningMode } from './mode.ts';
import { editingPort, portOf, portParams, portRule, portType, shownPortRule } from './ports.ts';
import { relabelled, restorecon } from './relabelling.ts';

const IN_THE_POLICY = 'is part of the policy, so it can be overridden but not deleted';

function fileContextStates(): State[] {
  const filetype = fileType.default('a');
  return [
    defineState({
      name: 'selinux.fcontext_policy_present',
      summary: 'Make sure that the policy gives a label to the paths that match a pattern.',
      params: { name: fileSpec, ...contextParams, sel_type: oneWord, filetype },
      async plan(args, context) {
        const { name, sel_type } = args;
        const lacking = withoutTool(context, 'semanage');
        if (lacking) return lacking;
        const [held] = await fileRules(context, args);
        const parts = differingParts(held ?? {}, args);
        const fine = `The policy gives ${name} the type ${sel_type}`;
        if (parts.length === 0) return unchanged(fine);
        const changes = {
          old: held ? { [name]: someParts(held, parts) } : {},
          new: { [name]: { filetype: FILE_TYPES[args.filetype], sel_type, ...someParts(args, parts) } },
        };
        return planSteps(`The rule for ${name}`, [
          {
            verb: held ? 'changed' : 'added',
            changes,
            async apply(acting) {
              await runTool(acting, editingFileRule(held ? 'modify' : 'add', args, args));
              forgetObservations(acting);
              // semanage stores a type's own name in place of an alias.
              const isSame = held && isDeepStrictEqual(await fileRules(acting, args), [held]);
              return isSame ? { changes: {}, comment: `${fine}, whose own name is ${held.sel_type}` } : {};
            },
          },
        ]);
      },
    }),
    defineState({
      name: 'selinux.fcontext_policy_absent',
      summary: 'Make sure that the policy has no local rule for a pattern of paths.',
      params: { name: fileSpec, filetype, ...contextParams },
      async plan(args, context) {
        const { name } = args;
        const lacking = withoutTool(context, 'semanage');
        if (lacking) return lacking;
        const [held] = await fileRules(context, args);
        if (!held || differingParts(held, args).length > 0) return unchanged(`There is no such rule for ${name}`);
        if ((await fileRules(context, args, '--locallist')).length === 0)
          return failed(`The rule for ${name} ${IN_THE_POLICY}`);
        return planSteps(`The rule for ${name}`, [
          {
            verb: 'deleted',
            changes: { old: { [name]: held }, new: {} },
            apply: async (acting) => void (await runTool(acting, editingFileRule('delete', args))),
          },
        ]);
      },
    }),
    defineState({
      name: 'selinux.fcontext_policy_applied',
      summary: 'Make sure that a path has the label that the policy gives it.',
      params: { name: t.text.about('A path, not a pattern.'), recursive: flag.default(false) },
      async plan({ name, recursive }, context) {
        if (runningMode(context.host) === 'Disabled') return unchanged('SELinux is disabled, so no label is in force');
        const lacking = withoutTool(context, 'restorecon');
        if (lacking) return lacking;
        if (!context.host.exists(name)) return blocked(`There is no file or directory ${name}`);
        const preview = async (isForced: boolean) =>
          relabelled(await runQuery(context, restorecon(name, { recursive, isForced, isPreview: true })));
        if (Object.keys(await preview(false)).length === 0) return unchanged(`${name} is labelled as the policy says`);
        return planSteps(name, [
          {
            verb: 'relabelled',
            changes: await preview(true),
            apply: async (acting) => ({
              changes: relabelled(
                await runTool(acting, restorecon(name, { recursive, isForced: true, isPreview: false })),
              ),
            }),
          },
        ]);
      },
    }),
  ];
}

function portStates(): State[] {
  return [
    defineState({
      name: 'selinux.port_policy_present',
      summary: 'Make sure that the policy gives a type to a port or a range of ports.',
      params: {
        name: t.text,
        sel_type: portType,
        ...portParams,
        sel_range: blankable(oneWord).about('The MLS range.'),
      },
      async plan(args, context) {
        const { sel_type: type, sel_range: range } = args;
        const port = portOf(args);
        const lacking = withoutTool(context, 'semanage');
        if (lacking) return lacking;
        const held = await portRule(context, port);
        const subject = `${port.protocol}/${port.port}`;
        if (held?.type === type && (range === undefined || range === held.range))
          return unchanged(`${subject} has the type ${type}`);
        const old = shownPortRule(port, held);
        return planSteps(subject, [
          {
            verb: `given the type ${type}`,
            changes: { old, new: { sel_type: type, ...port } },
            async apply(acting) {
              await runTool(acting, editingPort(held ? 'modify' : 'add', port, type, range));
              forgetObservations(acting);
              const now = await portRule(acting, port);
              // semanage stores a type's own name in place of an alias.
              if (isDeepStrictEqual(now, held)) return { changes: {}, comment: `${subject} has the type ${now?.type}` };
              return { changes: { old, new: shownPortRule(port, now) } };
            },
          },
        ]);
      },
    }),
    defineState({
      name: 'selinux.port_policy_absent',
      summary: 'Make sure that the policy has no local rule for a port or a range of ports.',
      params: { name: t.text, sel_type: blankable(portType), ...portParams },
      async plan(args, context) {
        const port = portOf(args);
        const lacking = withoutTool(context, 'semanage');
        if (lacking) return lacking;
        const held = await portRule(context, port);
        const subject = `The rule for ${port.protocol}/${port.port}`;
        if (!held || held.type !== (args.sel_type ?? held.type))
          return unchanged(`There is no such rule for ${port.protocol}/${port.port}`);
        if (!held.isLocal) return failed(`${subject} ${IN_THE_POLICY}`);
        return planSteps(subject, [
          {
            verb: 'deleted',
            changes: { old: shownPortRule(port, held), new: null },
            apply: async (acting) => void (await runTool(acting, editingPort('delete', port))),
          },
        ]);
      },
    }),
  ];
}

/** The states for the rules that label files and ports. */
export const ruleStates = (): State[] => [...fileContextStates(), ...portStates()];
