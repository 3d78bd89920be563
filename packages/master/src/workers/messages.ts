import { cause, functionCall } from '@muster/protocol';
import { type Infer, t } from '@muster/values';

/** What the master asks of a worker, in msgpack. A worker has one task at a time. */
export const workerTask = t.record({
  /** The master's options, with the `id` on whose behalf the work is done. */
  opts: t.dict,
  pillar: t
    .record({ grains: t.dict, saltenv: t.string.optional(), pillarenv: t.string.optional(), held: t.boolean })
    .optional(),
  pillarTop: t.record({ grains: t.dict, saltenv: t.string }).optional(),
  tops: t.record({ grains: t.dict }).optional(),
  reaction: t.record({ files: t.list(t.string), tag: t.string, data: t.dict }).optional(),
  call: functionCall.optional(),
  /** The texts in the call that are secret. */
  secrets: t.list(t.string).optional(),
  cause,
  /** With these, the call is to a custom runner, which may call them. */
  builtinRunners: t.list(t.string).optional(),
});
export type WorkerTask = Pick<Infer<typeof workerTask>, 'opts'> & Partial<Infer<typeof workerTask>>;

/** The result, the reason why there is none, or a line for the master's log. */
export const workerMessage = t.record({
  result: t.any.optional(),
  error: t.string.optional(),
  log: t.record({ level: t.oneOf(['trace', 'debug', 'info', 'warn', 'error', 'fatal']), message: t.string }).optional(),
});
