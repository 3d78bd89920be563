import { generateKeyPairSync } from 'node:crypto';

export const rsaPair = (modulusLength = 2048) => generateKeyPairSync('rsa', { modulusLength });
export const publicPem = ({ publicKey }, type = 'spki') => publicKey.export({ type, format: 'pem' });
export const privatePem = ({ privateKey }, more = {}) => privateKey.export({ type: 'pkcs8', format: 'pem', ...more });
