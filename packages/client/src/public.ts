// What `muster/client` exports. Every later release keeps it.
export type {
  BusEvent,
  DriftByState,
  DriftedState,
  DriftStatus,
  JobResult,
  KeyAction,
  KeyEntry,
  KeyState,
  MinionDrift,
  MinionOutcome,
  Outcome,
  RolloutAction,
  RolloutStatus,
} from '@muster/protocol';
export { isOpen } from '@muster/protocol';
export type { Dict, Plain, Value } from '@muster/values';
export { dict, dumpJson, MusterError, Tuple, toValue, WholeFloat } from '@muster/values';
export * from './client.ts';
export type { DriftClient } from './drift.ts';
export type {
  CallRequest,
  DeliveryRequest,
  Idempotent,
  JobRequest,
  PartOf,
  RolloutRequest,
  TargetRequest,
} from './requests.ts';
