// What `muster/client` exports. Every later release keeps it.
export type {
  BusEvent,
  JobResult,
  KeyAction,
  KeyEntry,
  KeyState,
  MinionOutcome,
  Outcome,
  RolloutStatus,
} from '@muster/protocol';
export { isOpen } from '@muster/protocol';
export type { Dict, Plain, Value } from '@muster/values';
export { dict, dumpJson, MusterError, Tuple, toValue, WholeFloat } from '@muster/values';
export * from './client.ts';
