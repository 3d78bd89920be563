import { type MinionConfig, withOptions } from '@muster/config';
import { readOnly } from '@muster/host';
import { stateDefinerFor } from '@muster/states';
import { dict } from '@muster/values';
import { borrow } from './borrowing.ts';
import type { PlanContext, StateContext } from './context.ts';
import { renderText } from './rendering/render.ts';
import { whyMissing } from './restrictions.ts';

/** One copy for each run's configuration, since a copy for each state would cost more than most plans do. */
const realRunConfigs = /* @__PURE__ */ new WeakMap<MinionConfig, MinionConfig>();

/** The configuration as a real run has it, so that a plan cannot depend on the kind of run. */
function withoutTestFlag(config: MinionConfig): MinionConfig {
  const real = realRunConfigs.get(config) ?? withOptions(config, dict({ test: false }));
  realRunConfigs.set(config, real);
  return real;
}

function planContextOf(context: StateContext): PlanContext {
  const { log, observations, runas, isQuiet, saltenv, sls, id, run } = context;
  const { files, secrets, witness } = context.services;
  return {
    log,
    observations,
    runas,
    isQuiet,
    saltenv,
    sls,
    id,
    run,
    config: withoutTestFlag(context.config),
    host: readOnly(context.host),
    services: { files, secrets, witness },
    functions: context.tables.functions,
    borrow: (fun) => borrow(context, 'modules', fun),
    whyMissing: (fun) => whyMissing(context.tables, 'modules', fun),
    beacons: context.tables.beacons,
    render: (rendering) => renderText(context, rendering),
    get grains() {
      return context.grains;
    },
    get pillar() {
      return context.pillar;
    },
    get low() {
      return context.low;
    },
  };
}

/** Defines a built-in state. Its plan can only look, and its steps get the whole context when they are carried out. */
export const defineState = /* @__PURE__ */ stateDefinerFor<StateContext, PlanContext>(planContextOf);

/** A custom state's `apply` takes no argument and uses the context of its plan, so that has to be the whole one. */
export const defineCustomState = /* @__PURE__ */ stateDefinerFor((context: StateContext) => context);
