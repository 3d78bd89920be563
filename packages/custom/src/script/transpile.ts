import { separateLibrary } from '@muster/values';
import type * as Sucrase from 'sucrase';

const library = /* @__PURE__ */ separateLibrary<typeof Sucrase>('sucrase', import.meta.url);

/** Strips types and turns `import` into `require`. Every line keeps its number. */
export function transpile(text: string, path: string): string {
  return library().transform(text, {
    transforms: path.endsWith('ts') ? ['typescript', 'imports'] : ['imports'],
    disableESTransforms: true,
  }).code;
}
