import { basename, dirname, join } from 'node:path';
import { loadMasterConfig, loadMinionConfig, ownProcessEnvironment } from '@muster/config';
import { complaintOf, ExecutionError, tryTool } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { type Dict, dumpJson, type Plain, parseJson, str, t } from '@muster/values';

function folderOf(role: 'master' | 'minion', path: string): string {
  if (basename(path) !== role)
    throw new ExecutionError(`the configuration of a ${role} must be a file named ${role}, not ${path}`);
  return dirname(path);
}

/** Without a path, the file beside this process's own configuration. */
export function readConfig({ config }: MinionRuntime, details: Dict): Dict {
  const { role, path } = t.record({ role: t.oneOf(['master', 'minion']), path: t.string.optional() }).read(details);
  const folder = path === undefined ? config.config_dir : folderOf(role, path);
  return (role === 'master' ? loadMasterConfig : loadMinionConfig)(folder).opts;
}

/** For a `Caller` that is another minion than this process, as any is on a master. */
export async function callOnMinion(runtime: MinionRuntime, details: Dict): Promise<Plain> {
  const { path, local, fun, args, kwargs } = t
    .record({ path: t.string, local: t.boolean, fun: t.string, args: t.list(t.any), kwargs: t.dict })
    .read(details);
  const words = [
    ...args.map((each) => dumpJson(each)),
    ...[...kwargs].map(([key, each]) => `${str(key)}=${dumpJson(each)}`),
  ];
  const options = ['--config-dir', folderOf('minion', path), '--out=json', '--no-return-event', '--args-stdin'];
  // Every program is bundled into the same folder.
  const argv = [
    process.execPath,
    join(__dirname, 'salt-call.cjs'),
    ...options,
    ...(local ? ['--local'] : []),
    '--',
    fun,
  ];
  const result = await tryTool(runtime, argv, {
    stdin: words.map((word) => `${word}\n`).join(''),
    env: ownProcessEnvironment(),
  });
  if (!result.stdout.startsWith('{')) throw new ExecutionError(complaintOf(result));
  return t.record({ local: t.any.default(null) }).read(parseJson(result.stdout)).local;
}
