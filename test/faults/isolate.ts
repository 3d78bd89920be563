import { spawnSync } from 'node:child_process';

/** Runs this program again in namespaces of its own, which take every process, mount and interface with them. */
export function isolate() {
  if (process.env.MUSTER_ISOLATED) return;
  const namespaces = ['--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];
  if (process.getuid() !== 0) namespaces.push('--map-root-user');
  // The first process of a namespace inherits the orphans, and a shell reaps them.
  const program = [
    'bash',
    '-c',
    '"$@"; exit',
    'isolated',
    process.execPath,
    ...process.execArgv,
    ...process.argv.slice(1),
  ];
  const env = { ...process.env, MUSTER_ISOLATED: '1', PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  process.exit(spawnSync('unshare', [...namespaces, ...program], { stdio: 'inherit', env }).status ?? 1);
}
