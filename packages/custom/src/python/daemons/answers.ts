import type { MinionRuntime } from '@muster/runtime';
import type { Answers } from '../host.ts';
import { callOnMinion, readConfig } from './configuration.ts';
import { fireEvent, readEvents } from './events.ts';
import { publishJob, readJob, resolveTarget, runOnMaster } from './jobs.ts';

/** What Python's `salt.client`, `salt.runner`, `salt.wheel`, `salt.config` and `salt.utils.event` may ask. */
export function daemonAnswers(runtime: MinionRuntime): Answers {
  return {
    callOnMinion: (details) => callOnMinion(runtime, details),
    fireEvent: (details) => fireEvent(runtime, details),
    publishJob: (details) => publishJob(runtime, details),
    readConfig: (details) => readConfig(runtime, details),
    readEvents: (details) => readEvents(details),
    readJob: (details) => readJob(runtime, details),
    resolveTarget: (details) => resolveTarget(details),
    runOnMaster: (details) => runOnMaster(runtime, details),
  };
}
