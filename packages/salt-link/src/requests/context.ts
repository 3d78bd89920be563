import type { Caller, daemonMethods } from '@muster/protocol';
import type { Dict, Plain, Schema } from '@muster/values';
import type { SaltHost } from '../host.ts';
import type { Subscribers } from '../subscribers.ts';

export interface RequestContext {
  /** Proven. The `id` inside a request is never read. */
  readonly id: string;
  readonly master: Caller<typeof daemonMethods>;
  readonly host: SaltHost;
  readonly subscribers: Subscribers;
}

export type Handler = (load: Dict, context: RequestContext) => Plain | Promise<Plain>;

export function handler<Load>(
  schema: Schema<Load>,
  run: (load: Load, context: RequestContext) => Plain | Promise<Plain>,
): Handler {
  return (load, context) => run(schema.read(load), context);
}
