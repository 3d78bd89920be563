import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { masterPaths } from '@muster/config';
import { type Backoff, type LocalServer, listenLocal, pause, retryDelay } from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';
import { type Clock, systemClock } from './clock.ts';
import { refusingResponder } from './control.ts';
import { type Serving, type ServingOptions, startServing } from './serving.ts';

const REJOIN: Backoff = { firstMs: 100, maxMs: 1000 };

export interface MasterOptions extends Pick<ServingOptions, 'config' | 'log' | 'workerProgram'> {
  readonly clock?: Clock;
}

export interface Master {
  /** Rejects if a master of a cluster has lost its store and cannot open its local socket either. */
  readonly ended?: Promise<void>;
  stop(): Promise<void>;
}

/** Waits for the store with the minions' ports closed, so that they go elsewhere, and tells local clients why. */
async function rejoin(
  options: ServingOptions,
  cause: unknown,
  signal: AbortSignal,
  onListening: () => void,
): Promise<Serving | undefined> {
  const { config, log } = options;
  let reason = messageOf(cause);
  let standIn: LocalServer | undefined;
  const refusal = (): Error => new MusterError('STORE_UNAVAILABLE', `The master is waiting for its store. ${reason}`);
  const beforeControl = async (): Promise<void> => {
    await standIn?.close();
    standIn = undefined;
  };
  log.error(`${reason}. This master takes no minions and no jobs until it is back.`);
  try {
    for (let failures = 0; !signal.aborted; failures++) {
      standIn ??= await listenLocal(masterPaths(config).controlSocket, refusingResponder(refusal));
      onListening();
      await pause(retryDelay(REJOIN, failures), signal);
      try {
        const serving = await startServing({ ...options, beforeControl });
        log.warn('The store is back');
        return serving;
      } catch (error) {
        if (messageOf(error) !== reason) log.error(messageOf(error));
        reason = messageOf(error);
      }
    }
    return undefined;
  } finally {
    await beforeControl();
  }
}

/** A master of a cluster that loses its store forgets all that it held, and begins again as after a crash. */
async function startMember(options: ServingOptions): Promise<Master> {
  const stopping = new AbortController();
  const { signal } = stopping;
  let cause: unknown;
  let serving = await startServing(options).catch((error: unknown) => {
    if (codeOf(error) !== 'STORE_UNAVAILABLE') throw error;
    cause = error;
    return undefined;
  });
  let onListening = (): void => {};
  const isListening = new Promise<void>((resolve) => {
    onListening = resolve;
  });
  const keepServing = async (): Promise<void> => {
    while (!signal.aborted) {
      serving ??= await rejoin(options, cause, signal, onListening);
      onListening();
      if (!signal.aborted) cause = await serving?.storeLost;
      // Requests that have failed with the store are answered first.
      await yieldToLoop();
      await serving?.stop();
      serving = undefined;
    }
  };
  const ended = keepServing();
  await Promise.race([isListening, ended]);
  return {
    ended,
    async stop() {
      stopping.abort();
      await serving?.stop();
      await ended.catch(() => {});
    },
  };
}

export function startMaster({ clock = systemClock, ...options }: MasterOptions): Promise<Master> {
  return (options.config.store ? startMember : startServing)({ ...options, clock });
}
