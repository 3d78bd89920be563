import { createHash } from 'node:crypto';
import { type MasterAddress, type MinionConfig, masterAddresses } from '@muster/config';
import { codeOf, compareText, MusterError, messageOf } from '@muster/values';
import { findRoute, type Route } from './route.ts';
import { Session, type SessionOptions } from './session.ts';

/** How long a master may keep the next one in the list waiting. */
const HEAD_START_MS = 500;

export interface Reached {
  readonly session: Session;
  readonly master: MasterAddress;
  readonly route: Route;
}

/** Each id has an order of its own, so a fleet spreads out, and the minions of a dead master spread over the rest. */
export function mastersByPreference(config: MinionConfig): MasterAddress[] {
  const masters = masterAddresses(config);
  if (masters.length === 0) throw new MusterError('INVALID_CONFIG', 'No master is configured');
  if (masters.length === 1 || (config.master_type === 'failover' && !config.random_master)) return masters;
  const rankOf = ({ host, port }: MasterAddress): string =>
    createHash('sha256').update(`${config.id} ${host} ${port}`).digest('hex');
  return masters.sort((one, other) => compareText(rankOf(one), rankOf(other)));
}

function failureOfAll(failures: readonly unknown[]): unknown {
  if (failures.length === 1) return failures[0];
  return MusterError.relayed(codeOf(failures[0]) ?? 'MASTER_UNREACHABLE', failures.map(messageOf).sort().join('. '));
}

/** Begins a session with the first master to answer. Each is tried once the one before has failed, or had its head start. */
export function reachFirst(
  masters: readonly MasterAddress[],
  round: number,
  options: Omit<SessionOptions, 'route'>,
  signal?: AbortSignal,
): Promise<Reached> {
  return new Promise((resolve, reject) => {
    const waiting = [...masters];
    const sessions = new Set<Session>();
    const failures: unknown[] = [];
    let timer: NodeJS.Timeout | undefined;
    let isOver = false;

    function finish(): void {
      isOver = true;
      clearTimeout(timer);
      signal?.removeEventListener('abort', abandon);
      for (const session of sessions) session.end('another master has answered');
    }

    function abandon(): void {
      finish();
      reject(signal?.aborted ? signal.reason : failureOfAll(failures));
    }

    async function attempt(master: MasterAddress): Promise<unknown> {
      const route = await findRoute(options.config, master, round);
      if (isOver) return undefined;
      const onGreeting = (): void => {
        if (isOver) return;
        sessions.delete(session);
        finish();
        resolve({ session, master, route });
      };
      const session: Session = new Session({ ...options, route, onGreeting });
      sessions.add(session);
      session.welcomed.catch(() => {});
      return session.ended;
    }

    function tryNext(): void {
      clearTimeout(timer);
      const master = waiting.shift();
      if (!master) return;
      // Two connections cannot have the same source port.
      if (waiting.length > 0 && !options.config.source_ret_port) timer = setTimeout(tryNext, HEAD_START_MS);
      const fail = (reason: unknown): void => {
        if (isOver) return;
        if (failures.push(reason) === masters.length) abandon();
        else tryNext();
      };
      attempt(master).then(fail, fail);
    }

    signal?.addEventListener('abort', abandon);
    if (signal?.aborted) abandon();
    else tryNext();
  });
}
