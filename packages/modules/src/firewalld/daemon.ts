import { complaintOf, ExecutionError, observed, type ToolResult, tryQuery, tryTool } from '@muster/host';
import { type MinionRuntime, type Observer, type Plan, withoutTool } from '@muster/runtime';
import { blocked } from '@muster/states';
import { messageOf } from '@muster/values';

const TOOL = 'firewall-cmd';
const NOT_RUNNING = 252;
const RUNNING_BUT_FAILED = 251;
/** Given several items, the tool only warns of a bad one, and succeeds. These warnings say that nothing was left to do. */
const REFUSAL = /^Warning: (?!ALREADY_ENABLED|NOT_ENABLED|ZONE_ALREADY_SET|ALREADY_SET)[A-Z_]+\b/m;

function outputOf(result: ToolResult, statuses = [0]): string {
  if (statuses.includes(result.retcode) && !REFUSAL.test(result.stderr)) return result.stdout.trimEnd();
  throw new ExecutionError(`${TOOL} failed: ${complaintOf(result)}`);
}

export const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** The output of a command that only reads. The states of a run share it. */
export function ask(runtime: Observer, ...words: string[]): Promise<string> {
  return observed(runtime, `${TOOL} ${words}`, async () => outputOf(await tryQuery(runtime, [TOOL, ...words])));
}

/** Has the tool parse the items of `--query-…` options, which it answers with status 0 or 1 if they are well formed. */
export async function checkSyntax(runtime: Observer, queries: readonly string[]): Promise<void> {
  if (queries.length > 0) outputOf(await tryQuery(runtime, [TOOL, '--permanent', ...queries]), [0, 1]);
}

export async function act(runtime: MinionRuntime, ...words: string[]): Promise<string> {
  return outputOf(await tryTool(runtime, [TOOL, ...words]));
}

/**
 * Changes the permanent configuration of one zone or service, and reloads. If any of that fails, its file is put back:
 * a daemon that cannot load its files drops the machine's rules, and refuses every command that could mend them.
 */
export async function configure(runtime: MinionRuntime, file: string, commands: readonly string[][]): Promise<void> {
  const { host } = runtime;
  const path = `/etc/firewalld/${file}.xml`;
  const saved = host.exists(path) ? host.readSystemFile(path) : undefined;
  let hasChanged = false;
  try {
    for (const words of commands) {
      const result = await tryTool(runtime, [TOOL, '--permanent', ...words]);
      hasChanged ||= result.retcode === 0;
      outputOf(result);
    }
    await act(runtime, '--reload');
  } catch (error) {
    if (!hasChanged) throw error;
    if (saved !== undefined) await host.writeSystemFile(path, saved);
    else if (host.exists(path)) host.removeFile(path);
    const outcome = await act(runtime, '--reload').then(
      () => `${path} was put back as it was`,
      (again) => `${path} was put back, but firewalld still cannot load its configuration: ${messageOf(again)}`,
    );
    throw new ExecutionError(`${messageOf(error)}\n${outcome}`);
  }
}

/** The plan of a state while the daemon cannot be asked. One that has failed lists its stock settings, not the files'. */
export async function withoutDaemon(runtime: Observer): Promise<Plan | undefined> {
  const missing = withoutTool(runtime, TOOL);
  if (missing) return missing;
  const state = await observed(runtime, `${TOOL} state`, () => tryQuery(runtime, [TOOL, '--state']));
  if (state.retcode === 0) return undefined;
  if (state.retcode === NOT_RUNNING) return blocked('firewalld is not running');
  return blocked(
    state.retcode === RUNNING_BUT_FAILED
      ? 'firewalld could not load its configuration. See firewall-offline-cmd --check-config'
      : `firewalld cannot be asked: ${complaintOf(state)}`,
  );
}
