import { type Logger, minionConfigFromOpts } from '@muster/config';
import { builtinFunctions, compileLocalPillar } from '@muster/modules';
import { decode, encodeWithinLimits } from '@muster/protocol';
import { messageOf } from '@muster/values';
import { failedPillar, pillarTask } from './messages.ts';

function loggerToMaster(): Logger {
  const at =
    (level: keyof Logger) =>
    (first: string | object, message = ''): void =>
      void process.send?.(encodeWithinLimits({ log: { level, message: typeof first === 'string' ? first : message } }));
  return { trace() {}, debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), fatal: at('fatal') };
}

/** The life of a pillar worker. Nothing that one minion's templates change is seen by the next one's. */
export function runPillarWorker(): void {
  const functions = builtinFunctions();
  const log = loggerToMaster();
  async function answer(message: Uint8Array): Promise<Buffer> {
    try {
      const { opts, grains, ...request } = pillarTask.read(decode(message));
      const result = await compileLocalPillar({ config: minionConfigFromOpts(opts), grains, functions, log }, request);
      return encodeWithinLimits({ result });
    } catch (error) {
      return encodeWithinLimits({ result: failedPillar(messageOf(error)) });
    }
  }
  process.on('message', (message: Uint8Array) => void answer(message).then((reply) => process.send?.(reply)));
  process.on('disconnect', () => process.exit(0));
}
