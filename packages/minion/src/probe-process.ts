import { once } from 'node:events';
import { minionConfigFromOpts } from '@muster/config';
import { probeAnswers, probeRequest, withCustomModules } from '@muster/custom';
import { builtinTables } from '@muster/modules';
import { decode } from '@muster/protocol';
import { MusterError } from '@muster/values';
import { endWithParent } from './end-with-parent.ts';
import { localRuntime } from './local-trees.ts';
import { processLogger } from './process-log.ts';
import { noMaster } from './runtime.ts';

/** Loads custom modules on behalf of a process that must not run their code. That process ends this one. */
export async function runProbeProcess(): Promise<void> {
  const disconnected = once(process, 'disconnect');
  const [message] = await once(process, 'message');
  const request = probeRequest.read(decode(message));
  endWithParent();
  const config = minionConfigFromOpts(request.opts);
  const log = processLogger(config);
  const runtime = localRuntime({
    config,
    log,
    tables: withCustomModules(builtinTables(), config),
    grains: request.grains,
    master: noMaster,
  });
  // It would start another process like this one, and so on without end.
  runtime.services.data.refreshGrains = () =>
    Promise.reject(new MusterError('NOT_SUPPORTED', 'grains cannot be refreshed while they are collected'));
  async function answerAll(): Promise<void> {
    // Each answer is out before the next source can end the process.
    for await (const answer of probeAnswers(runtime, request))
      await new Promise((sent) => process.send?.(answer, sent));
  }
  void answerAll();
  await disconnected;
}
