import { spawnSync } from 'node:child_process';
import { confined } from '../support/confine.ts';

export const isolated = (program) => confined(program, { hasOwnNetwork: true, withoutRoot: ['--map-root-user'] });

/** Runs this program again in namespaces of its own, which take every process, mount and interface with them. */
export function isolate() {
  if (process.env.MUSTER_ISOLATED) return;
  const [command, ...args] = isolated([process.execPath, ...process.execArgv, ...process.argv.slice(1)]);
  const env = { ...process.env, MUSTER_ISOLATED: '1', PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  process.exit(spawnSync(command, args, { stdio: 'inherit', env }).status ?? 1);
}
