import { type CompiledPillar, compiledPillar } from '@muster/protocol';
import { dict, type Infer, t } from '@muster/values';

/** What the master and a pillar worker say to each other, in msgpack. A worker has one task at a time. */
export const pillarTask = t.record({
  /** The master's options, with the minion's `id`. */
  opts: t.dict,
  grains: t.dict,
  saltenv: t.string.optional(),
  pillarenv: t.string.optional(),
});
export type PillarTask = Infer<typeof pillarTask>;

/** Either the result, or a line for the master's log. */
export const workerMessage = t.record({
  result: compiledPillar.optional(),
  log: t.record({ level: t.oneOf(['trace', 'debug', 'info', 'warn', 'error', 'fatal']), message: t.string }).optional(),
});

export function failedPillar(reason: string): CompiledPillar {
  return { pillar: dict({ _errors: [`The pillar could not be compiled: ${reason}`] }), secrets: [], options: dict() };
}
