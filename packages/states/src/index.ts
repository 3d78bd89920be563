export * from './definition.ts';
export * from './top-matching.ts';
