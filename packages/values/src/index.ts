export * from './errors.ts';
export * from './repr.ts';
export * from './schema.ts';
export * from './signature.ts';
export * from './value.ts';
