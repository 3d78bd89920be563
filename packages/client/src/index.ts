// This package runs jobs and follows events through the master's local socket. `public.ts` is the part that is
// published as `muster/client`, and the rest serves the commands and `salt-api`. Results and events are read by cursor,
// so a client that loses its connection goes on where it stopped. A request that starts a job is repeated only under an
// idempotency key, so that the job cannot start twice.
export * from './connection.ts';
export * from './likeness.ts';
export * from './opening.ts';
export * from './public.ts';
export * from './rollout.ts';
export * from './verdict.ts';
export * from './watch.ts';
