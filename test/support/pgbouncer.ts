import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { freePort, waitFor } from './fleet.ts';
import { isListening } from './logins.ts';
import { POSTGRES_PASSWORD, unprivileged } from './postgres.ts';
import { signalChild } from './signals.ts';

/** Debian's PgBouncer before this server, with its defaults apart from `settings`. It ends with the test. Gives its port. */
export async function startPgBouncer(postgres, settings = {}) {
  const port = await freePort();
  const auth_file = postgres.write('userlist.txt', `"fleet" "${POSTGRES_PASSWORD}"\n`);
  const own = { listen_addr: '127.0.0.1', listen_port: port, unix_socket_dir: '', auth_file, ...settings };
  const lines = Object.entries(own).map(([name, value]) => `${name} = ${value}\n`);
  const text = `[databases]\n* = host=127.0.0.1 port=${postgres.port}\n[pgbouncer]\n${lines.join('')}`;
  const [command, ...args] = [...unprivileged(), '/usr/sbin/pgbouncer', postgres.write(`pgbouncer-${port}.ini`, text)];
  const child = spawn(command, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (bytes) => {
    log += bytes;
  });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    signalChild(child, 'SIGKILL');
    await exited;
  });
  await waitFor(
    () => isListening(port),
    () => `PgBouncer did not start: ${log}`,
  );
  return port;
}
