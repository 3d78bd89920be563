import type { Role } from '@muster/config';
import { isNobodyListening } from '@muster/protocol';
import { codeOf, MusterError } from '@muster/values';
import { type Finding, problem } from './finding.ts';
import { unreadable } from './folders.ts';

export function withinTime<T>(work: Promise<T>, timeoutMs: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new MusterError('NO_ANSWER', 'There was no answer in time')), timeoutMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Why a call on a daemon's local socket has failed. */
export function silentDaemon(role: Role, error: unknown, logFile: string): Finding {
  const name = `salt-${role}`;
  if (isNobodyListening(error))
    return problem(
      'daemon',
      `${name} is not running`,
      `Start it, as with: systemctl start muster-${role}. If it has stopped by itself, see ${logFile}.`,
    );
  if (['NO_ANSWER', 'CONNECTION_CLOSED'].includes(codeOf(error) ?? ''))
    return problem(
      'daemon',
      `${name} runs, but does not answer`,
      `See whether it is stopped or overloaded, read ${logFile}, and restart it.`,
    );
  if (codeOf(error) === 'UNKNOWN_METHOD') return problem('daemon', `${name} is from an earlier release`, 'Restart it.');
  return unreadable('daemon', error);
}
