import { definerFor } from './callable.ts';
import type { FunctionContext } from './context.ts';

export const defineFunction = /* @__PURE__ */ definerFor<FunctionContext>();
