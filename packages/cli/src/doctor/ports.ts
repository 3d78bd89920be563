import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { hostAndPort, type Route } from '@muster/minion';
import { codeOf, messageOf } from '@muster/values';
import { type Finding, ok, problem } from './finding.ts';

/** What keeps a TCP connection from being made, if anything. ZeroMQ does not tell a refusal from silence. */
export async function obstacleTo(
  topic: string,
  { address, port, source }: Route,
  timeoutMs: number,
): Promise<Finding | undefined> {
  const place = hostAndPort(address, port);
  const socket = connect({ host: address, port, localAddress: source }).on('error', () => {});
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(timeoutMs) });
    return undefined;
  } catch (error) {
    const firewall = `that no firewall blocks TCP port ${port}`;
    if (codeOf(error) === 'ECONNREFUSED')
      return problem(
        topic,
        `${place} refuses connections`,
        `Check that the master runs (muster doctor, there), that this is its address and port, and ${firewall}.`,
      );
    if (codeOf(error) === 'ABORT_ERR')
      return problem(topic, `${place} does not answer`, `Check that the master's machine is up, and ${firewall}.`);
    const advice = source
      ? "Check this machine's routes, and source_address."
      : "Check this machine's network and routes.";
    return problem(topic, `${place} cannot be reached: ${messageOf(error)}`, advice);
  } finally {
    socket.destroy();
  }
}

/** Binds the port for a moment. */
export async function checkFree(topic: string, host: string, port: number, option: string): Promise<Finding> {
  const place = hostAndPort(host, port);
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(port, host), 'listening');
    await once(server.close(), 'close');
    return ok(topic, `${place} is free`);
  } catch (error) {
    if (codeOf(error) === 'EADDRINUSE')
      return problem(
        topic,
        `${place} is in use`,
        `Stop the program that has it, such as Salt's master, or change ${option}. This names it: ss -ltnp sport = :${port}`,
      );
    const advice =
      codeOf(error) === 'EACCES' ? `Set ${option} to 1024 or above.` : 'Set interface to an address of this machine.';
    return problem(topic, `Cannot listen on ${place}: ${messageOf(error)}`, advice);
  }
}
