import { compiledPillar } from '@muster/protocol';
import { type Infer, t } from '@muster/values';

/** The argument that makes the program of jobs run a returner or an engine. */
export const PLUGIN_ROLE = 'plugin';

/** What the plug-in sees of its daemon. The process works out the grains and the pillar that it is not given. */
export const surroundings = t.record({ opts: t.dict, grains: t.dict.optional(), pillar: compiledPillar.optional() });
export type Surroundings = Infer<typeof surroundings>;

/** One of the three is present. */
const pluginTask = t.record({
  name: t.string,
  jobReturn: t.dict.optional(),
  events: t.list(t.dict).optional(),
  settings: t.dict.optional(),
});
export type PluginTask = Infer<typeof pluginTask>;

export const toPlugin = t.record({ surroundings: surroundings.optional(), task: pluginTask.optional() });

/** A line for the daemon's log, or else the end of the task. */
export const fromPlugin = t.record({
  log: t.record({ level: t.oneOf(['debug', 'info', 'warn', 'error', 'fatal']), message: t.string }).optional(),
  error: t.string.optional(),
});
