import type { Language } from './language.ts';
import { pythonLanguage } from './python/language.ts';
import { scriptLanguage } from './script/language.ts';

/** Every language that custom modules can be written in. */
export function customLanguages(): Language[] {
  return [scriptLanguage(), pythonLanguage()];
}
