import { transform } from 'sucrase';

/** Strips types and turns `import` into `require`. Every line keeps its number. This file is bundled by itself. */
export function transpile(text: string, path: string): string {
  return transform(text, {
    transforms: path.endsWith('ts') ? ['typescript', 'imports'] : ['imports'],
    disableESTransforms: true,
  }).code;
}
