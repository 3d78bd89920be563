import type { Domain } from '@muster/runtime';
import { makingFunctions } from './functions/making.ts';
import { readingFunctions } from './functions/reading.ts';
import { signingFunction } from './functions/signer.ts';
import { certificateState } from './states/certificate.ts';
import { keyState } from './states/key.ts';
import { listState, pemState, requestState } from './states/others.ts';

/** Keys, certificates, requests and revocation. The ASN.1 is Peculiar's, and the keys and signatures are Node's. */
export const x509Domain: Domain = {
  functions: () => [...makingFunctions(), ...readingFunctions(), signingFunction()],
  states: () => [certificateState(), keyState(), listState(), pemState(), requestState()],
};
