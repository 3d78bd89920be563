import { runTool, tryQuery, tryTool } from '@muster/host';
import { literalPattern, type MinionRuntime, type Observer } from '@muster/runtime';

export const LABEL_PARTS = ['user', 'role', 'type', 'range'] as const;

export type Label = { readonly [Part in (typeof LABEL_PARTS)[number]]?: string | undefined };

/** Such as `system_u:object_r:etc_t:s0`. Nothing where a file has none, as on a machine without SELinux. */
export async function labelText(runtime: Observer, path: string): Promise<string | undefined> {
  const { retcode, stdout } = await tryQuery(runtime, ['stat', '-L', '-c', '%C', '--', path]);
  return retcode === 0 ? stdout.trim() : undefined;
}

export function parseLabel(text: string): Label {
  const [user, role, type, ...range] = text.split(':');
  return { user, role, type, range: range.join(':') };
}

const options = (values: Record<string, string | undefined>): string[] =>
  Object.entries(values).flatMap(([option, value]) => (value ? [option, value] : []));

/** With `persist` the policy gets the label too, so that it outlasts a relabelling. */
export async function setLabel(runtime: MinionRuntime, path: string, label: Label, persist: boolean): Promise<void> {
  const { user, role, type, range } = label;
  if (persist) {
    const rule = [...options({ '-s': user, '-t': type, '-r': range }), '--', literalPattern(path)];
    const { retcode } = await tryTool(runtime, ['semanage', 'fcontext', '-a', ...rule]);
    if (retcode !== 0) await runTool(runtime, ['semanage', 'fcontext', '-m', ...rule]);
  }
  await runTool(runtime, ['chcon', ...options({ '-u': user, '-r': role, '-t': type, '-l': range }), '--', path]);
}
