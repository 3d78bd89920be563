export * from './context.ts';
export { decodeSource } from './decode.ts';
export { RenderError } from './errors.ts';
export { strftime } from './filters/dates.ts';
export { Insulation } from './insulation.ts';
export { pathVariables } from './path-variables.ts';
export { renderPipeline } from './pipeline.ts';
export { renderJinja } from './render.ts';
