// This package runs the modules that users keep in their state trees. A sync copies them into the minion's cache, loads
// each once in another process to learn what it offers, and writes that to a manifest. A job lays the manifest's rows
// over the built-in tables, and loads a file only when it is called: TypeScript and JavaScript in the job's own
// process, and Python in a child process. Neither daemon ever loads such code. `borrowing` adds the modules of an
// installed Salt in the same way, beneath the built-in ones.

export { howToBorrow, mayBorrow, whatToInstall } from './borrowing/advice.ts';
export { BORROWED_ENGINES } from './borrowing/renderer.ts';
export { SaltMinion } from './borrowing/salt-minion.ts';
export { type Finding, surveySalt } from './borrowing/survey.ts';
export { grainsFor } from './grains.ts';
export { CUSTOM_KINDS, CustomCatalog, customRoot, readManifest } from './manifest.ts';
export { matchMasterTops } from './master-tops.ts';
export { Engines } from './plugins/engines.ts';
export { revisionOf } from './plugins/finding.ts';
export { hostOfRuntime, type PluginHost, runPlugin } from './plugins/host.ts';
export { JobReturners, type ReturnerFailure, sendToReturners } from './plugins/job-returners.ts';
export { PLUGIN_ROLE, type PluginTask, type Surroundings, surroundings, toPlugin } from './plugins/messages.ts';
export { PluginProcess } from './plugins/process.ts';
export { PROBE_ROLE, probeRequest } from './probe.ts';
export { probeAnswers } from './probe-answers.ts';
export { pythonFolder } from './python/process.ts';
export { pythonRenderer } from './python/renderer.ts';
export { endPython } from './python/session.ts';
export { customRunner } from './runners.ts';
export { transpile } from './script/transpile.ts';
export { dottedName, kindOf, reloadCustom, type SyncedKind, syncCustom } from './sync.ts';
export { withCustomModules } from './tables.ts';
