// This package lets Salt's own minions connect to a Muster master, so that a fleet can be moved over gradually. It
// speaks the master's side of Salt's ZeroMQ protocol: an RSA sign-in, followed by requests and jobs under AES. Salt's
// minions send no heartbeats and do not name themselves on the publish port, so the master sends them small jobs,
// called probes, to learn who is connected and alive. The package reaches the master only through `SaltHost`.
// It also has the formats of Salt's Python clients: their requests (`client-port.ts`) and their event sockets.
export { Box } from './box.ts';
export { ClientPort, type ClientRequest, readClientRequest } from './client-port.ts';
export { pack, unpack } from './codec.ts';
export { readEnvelope } from './envelope.ts';
export { eventFrame, FrameReader, readEvent, type SaltEvent, type SaltRelease } from './event-frames.ts';
export { firedEvents, serveSaltSockets } from './event-sockets.ts';
export type { SaltHost, SaltPresence } from './host.ts';
export { readOrCreateSaltKey, readSaltPki, saveSaltKey } from './key-files.ts';
export { SaltLink } from './link.ts';
export { readSaltMine, type SaltMine } from './mine-cache.ts';
export { readMinionKey } from './rsa.ts';
