import { once } from 'node:events';
import { createLogger, minionConfigFromOpts } from '@muster/config';
import { functionsFor, probeAnswers, probeRequest } from '@muster/modules';
import { decode } from '@muster/protocol';
import { localRuntime } from './local-trees.ts';
import { noMaster } from './runtime.ts';

/** The life of a process that loads custom code for one that must not. The asker ends it. */
export async function runProbeProcess(): Promise<void> {
  const disconnected = once(process, 'disconnect');
  const [message] = await once(process, 'message');
  const request = probeRequest.read(decode(message));
  const config = minionConfigFromOpts(request.opts);
  const log = createLogger({
    level: 'quiet',
    file: config.log_file,
    fileLevel: config.log_level_logfile ?? config.log_level,
  });
  const functions = functionsFor(config);
  const runtime = localRuntime({ config, log, functions, grains: request.grains, master: noMaster });
  async function answerAll(): Promise<void> {
    // Each answer is out before the next source can end the process.
    for await (const answer of probeAnswers(runtime, request))
      await new Promise((sent) => process.send?.(answer, sent));
  }
  void answerAll();
  await disconnected;
}
