import { withOptions } from '@muster/config';
import type { MinionRuntime } from '@muster/runtime';
import type { Chunk } from '@muster/states';
import { deepCopy, dict } from '@muster/values';
import type { Order } from '../execution.ts';

export function withServices<R extends MinionRuntime>(runtime: R, services: Partial<MinionRuntime['services']>): R {
  return {
    ...runtime,
    services: { ...runtime.services, ...services },
    get grains() {
      return runtime.grains;
    },
    get pillar() {
      return runtime.pillar;
    },
  };
}

/** For a dry run that a real one may follow. Templates can change the data that they are given, so it gets copies. */
export function forDryRun(runtime: MinionRuntime, order: Order): { runtime: MinionRuntime; order: Order } {
  const { low, only } = order;
  const args = deepCopy(low.chunks.map((chunk) => chunk.args));
  const copies = new Map(low.chunks.map((chunk, index) => [chunk, { ...chunk, args: args[index] as Chunk['args'] }]));
  return {
    runtime: {
      ...runtime,
      config: withOptions(runtime.config, dict({ test: true })),
      observations: new Map(),
      grains: deepCopy(runtime.grains),
      pillar: deepCopy(runtime.pillar),
    },
    order: {
      ...order,
      low: { ...low, chunks: [...copies.values()] },
      only: only?.flatMap((chunk) => copies.get(chunk) ?? []),
    },
  };
}

/** Its results are announced to nobody. */
export function silenced(runtime: MinionRuntime): MinionRuntime {
  const events = { send: async () => {}, fire: async () => true, reportProgress() {}, openOutput: () => undefined };
  return withServices(runtime, { events });
}
