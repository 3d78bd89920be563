import type { Domain } from '@muster/runtime';
import { numberFunctions } from './numbers.ts';
import { textFunctions } from './texts.ts';

/** Random texts, and numbers that a seed makes repeatable. */
export const randomDomain: Domain = {
  functions: () => [...numberFunctions(), ...textFunctions()],
};
