// This package renders Jinja as Salt does, and runs pipelines of renderers such as `jinja|yaml`. `syntax/` parses a
// template, `engine/` compiles it to closures and runs them, `python/` makes values behave as Python's do, and
// `filters/` holds the filters and tests. A template reaches files, functions and the machine only through the
// `TemplateContext` that it is given, and each render has limits on its steps, time and memory.
export * from './context.ts';
export { decodeSource } from './decode.ts';
export { parseToml } from './engine/toml.ts';
export { Fault, RenderError } from './errors.ts';
export { strftime } from './filters/dates.ts';
export { Insulation } from './insulation.ts';
export { pathVariables } from './path-variables.ts';
export { CORE_RENDERERS, rendererNames, renderPipeline, stagesFor } from './pipeline.ts';
export { renderJinja } from './render.ts';
export { stateconfOptions } from './stateconf/render.ts';
export { absoluteId, type Rewriting, rewriteStates } from './stateconf/rewrite.ts';
export type { Guard } from './survey/guards.ts';
export { HOLE, plainSketch, type Sketch, type SketchLine } from './survey/sketch.ts';
export { surveyTemplate } from './survey/survey.ts';
export type { CallShape, Use } from './survey/uses.ts';
