// This package turns state files into results, and knows no particular state. `compiler/` gathers the rendered files
// that the top file selects, applies `include`, `extend` and `exclude`, and gives a list of chunks, one for each state
// to run. `engine/` runs the chunks in the order that their requisites ask for. It asks each state for a plan, which is
// a list of steps with their expected changes, and then either reports those changes or carries the steps out.
export { type Chunk, chunksOf, lowOf, tagOf } from './compiler/chunks.ts';
export { CompileError, refuseIfAny } from './compiler/errors.ts';
export { Gatherer, includedName } from './compiler/gather.ts';
export { type High, highFromDict, highToDict, problemsOf } from './compiler/high.ts';
export { compileLow, declaredChunks, type LowState } from './compiler/low.ts';
export { ChunkIndex, describeReference, type Reference, referencesOf } from './compiler/references.ts';
export { compileTop, type Selection, selectFromTop, type Top } from './compiler/top.ts';
export { topEntryMatches } from './compiler/top-matching.ts';
export { expandSls, type Rendered, type StateTree } from './compiler/tree.ts';
export * from './definition.ts';
export { carryOut, previewOf } from './engine/carry-out.ts';
export type { StateHost } from './engine/host.ts';
export { CONDITION_SETTINGS, divideArguments } from './engine/invoke.ts';
export type { Outcome } from './engine/outcome.ts';
export { type RunOptions, runStates } from './engine/run.ts';
export { slotFunction } from './engine/slots.ts';
export { GLOBAL_ARGUMENTS, LINKS } from './keywords.ts';
