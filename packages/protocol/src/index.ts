// This package defines what Muster's processes say to each other, and is shared by both ends. A minion and a master
// shake hands with Noise XX (`noise.ts`), and then exchange msgpack over encrypted streams with flow control
// (`channel.ts`), carried in ZeroMQ's frames (`zmtp.ts`). Commands reach a daemon over a Unix socket
// (`local-socket.ts`). On both, only the methods of a table can be called, and each has a schema for its parameters and
// its result (`rpc.ts`). `link.ts` has the table for minions, and `control.ts` that for local clients.
export * from './audit.ts';
export * from './backoff.ts';
export * from './byte-queue.ts';
export * from './cause.ts';
export * from './channel.ts';
export { Cipher } from './cipher.ts';
export * from './codec.ts';
export * from './commands.ts';
export * from './control.ts';
export * from './current-user.ts';
export * from './descriptor-limit.ts';
export * from './drift.ts';
export * from './durable-file.ts';
export * from './encoded.ts';
export * from './errors.ts';
export * from './grains-digest.ts';
export * from './handshake-queue.ts';
export * from './idempotency.ts';
export * from './identity.ts';
export * from './jid.ts';
export * from './job-description.ts';
export * from './key-files.ts';
export * from './key-groups.ts';
export * from './link.ts';
export { headerOf, MessageReader } from './local-framing.ts';
export type { Guest } from './local-peer.ts';
export { LOCAL_LIMITS, LocalPeers } from './local-peers.ts';
export * from './local-socket.ts';
export * from './low-calls.ts';
export * from './mine.ts';
export * from './names.ts';
export * from './noise.ts';
export * from './peer.ts';
export * from './peer-calls.ts';
export { Reader } from './reader.ts';
export * from './recent.ts';
export * from './remove.ts';
export * from './returners.ts';
export * from './returns.ts';
export * from './rollouts.ts';
export * from './rpc.ts';
export * from './scan.ts';
export * from './succession.ts';
export * from './tags.ts';
export * from './trees.ts';
export * from './users.ts';
export * from './views.ts';
export * from './zmtp.ts';
