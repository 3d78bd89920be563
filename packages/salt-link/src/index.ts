export { Box } from './box.ts';
export { pack, unpack } from './codec.ts';
export { readEnvelope } from './envelope.ts';
export type { SaltHost, SaltPresence } from './host.ts';
export { readOrCreateSaltKey, readSaltPki, saveSaltKey } from './key-files.ts';
export { SaltLink } from './link.ts';
export { readSaltMine, type SaltMine } from './mine-cache.ts';
export { readMinionKey } from './rsa.ts';
