export * from './batch.ts';
export * from './connection.ts';
export * from './public.ts';
export * from './rollout.ts';
export * from './verdict.ts';
export * from './watch.ts';
