// This package is what a function or a state runs in. `context.ts` describes it: a runtime holds the minion's
// configuration, grains and pillar, its host, its services, and the tables of all that can be called. This package has
// no rows for those tables. They come from the domains of `@muster/modules`, and the program passes them in. `call.ts`
// runs a function, `state.ts` and `plans.ts` define states, and each folder is a service that many domains share.
export { complaintOfBeacon, readBeacon } from './beacons/beacon.ts';
export { BeaconQueue, isNeverTaken } from './beacons/queue.ts';
export { BeaconWatch } from './beacons/watch.ts';
export { borrow } from './borrowing.ts';
export {
  type CallResult,
  callForRetcode,
  callFunction,
  contextFor,
  MINE_JOB,
  quietIfAsked,
  runJobCall,
  unknownFunctionMessage,
} from './call.ts';
export { type Callable, type Documented, definerFor } from './callable.ts';
export type {
  Beacon,
  BorrowedKind,
  CustomKind,
  CustomTables,
  Engine,
  ExecutionFunction,
  ExternalPillar,
  FunctionContext,
  MinionRuntime,
  NamedRenderer,
  Observer,
  PlanContext,
  Poll,
  Returner,
  SdbDriver,
  State,
  StateContext,
  StateRun,
  Tables,
} from './context.ts';
export { defaultOf, documentationOf } from './documentation.ts';
export { type Domain, tablesOf } from './domain.ts';
export { type DomainIndex, indexedTables, indexOf } from './domain-index.ts';
export { commandReport, isDaemonJob, noteFailure, orElse, orReason, succeeds, trueOrReason } from './failures.ts';
export { flagOf, type Merge, mergeable, refuseUnknownOptions } from './formats/format.ts';
export { deserialize, mergeInto, serialize } from './formats/serializers.ts';
export { defineFunction } from './function.ts';
export { collectGrains } from './grains/collect.ts';
export { Machine } from './grains/machine.ts';
export { HeldCopies } from './held-copies.ts';
export { askLocalMaster, type LocalMaster, runOnMaster, starterOf, withLocalMaster } from './local-master.ts';
export { choiceParameters, chooseEntry } from './lookup/lookup-table.ts';
export { valueAt, valuesAt } from './lookup/nested.ts';
export { SdbAccess } from './lookup/sdb.ts';
export { optionsOf, settingOf, settingSources, settingValue } from './lookup/settings.ts';
export { ArgumentMask, hasSecretReturn, MaskedJob } from './masking/calls.ts';
export { maskCommandLines } from './masking/command-lines.ts';
export { fromFile, obfuscatedDiff, showingFile, withheld } from './masking/files.ts';
export { marksOf } from './masking/marks.ts';
export { Secrets } from './masking/secrets.ts';
export { maskLeaves, withEntries, withItems } from './masking/values.ts';
export { mergeByStrategy, strategyFor, updateInPlace } from './merging.ts';
export { type MoveRequest, type MoveResult, moveRequest, moveResult } from './move.ts';
export { nearestNames } from './nearest.ts';
export {
  anyValue,
  blankable,
  commandKeywords,
  count,
  delimiter,
  each,
  flag,
  hashType,
  makedirs,
  moot,
  oneOrMore,
  orFalse,
  proxyArgument,
  seconds,
  spelledTruth,
  strictFlag,
  textList,
  unsupported,
  unused,
  windowsOnly,
} from './parameters/common.ts';
export {
  backupSuffix,
  bufferSize,
  coding,
  encoding,
  leniency,
  neverEmpty,
  optionalText,
  showChanges,
  signatures,
  texts,
  trimOutput,
  typedValue,
  verifySsl,
} from './parameters/files.ts';
export { literalPattern, regexFlags, searches } from './parameters/regex.ts';
export { sourceArguments, sourceCall } from './pillar/arguments.ts';
export { COMPILES_PILLAR, compileLocalPillar, localPillarTop } from './pillar/local.ts';
export { type PlanItem, PlanStore, type StoredPlan } from './plan-store.ts';
export {
  applyPlan,
  explained,
  type NamedStep,
  type Plan,
  planChange,
  planSteps,
  previewPlan,
  routine,
  type Step,
  unlessSupplied,
  withoutTool,
  withoutUser,
} from './plans.ts';
export type { Signal } from './plugins.ts';
export { processIdentityOf } from './process-identity.ts';
export { withJobKeywords } from './published.ts';
export { mapTexts, revealed } from './rendering/decrypt.ts';
export {
  environmentOf,
  isAllowed,
  isTemplateEngine,
  renderData,
  renderText,
  withOldOptions,
} from './rendering/render.ts';
export type { Decrypter } from './rendering/renderer.ts';
export { refuseBarredCommand, restricted, whyMissing } from './restrictions.ts';
export { markStateRun, watchStateRuns } from './run-marks.ts';
export { runtimeForRun } from './run-runtime.ts';
export { configuredEntries, dropUnsaved, type EntryKind, scheduleStatusFile } from './schedule/entries.ts';
export { JOB_KEYS, readScheduledJob, type ScheduledJob, scheduleReturners } from './schedule/job.ts';
export { Entries, EntryListing } from './schedule/manage.ts';
export { jobSpecsOf, Scheduler } from './schedule/scheduler.ts';
export type { Files, JobSummary, OutputWriter, RunningJob, Witness } from './services.ts';
export { type Accumulators, accumulatedFor, keepAccumulated } from './sources/accumulators.ts';
export { recalledOfArchive, recordOfArchive } from './sources/archive-records.ts';
export { checksumFor, findChecksum, parseChecksum } from './sources/checksums.ts';
export {
  type Body,
  bytesOf,
  type Contents,
  describeReplacement,
  fixedContents,
  openSource,
  type SourceFile,
  SourceNotFoundError,
  type SourceOptions,
  sameContents,
  sourceList,
  streamOf,
} from './sources/contents.ts';
export { cachePathOf, discardSource, localSource, parseSource, readSource } from './sources/sources.ts';
export {
  refuseOwnSource,
  renderSource,
  sourcedTexts,
  strayArguments,
  templateText,
  templateVariables,
  templating,
  textSources,
  verification,
} from './sources/templates.ts';
export { defineCustomState, defineState } from './state.ts';
export { whyUndecided } from './undecided.ts';
