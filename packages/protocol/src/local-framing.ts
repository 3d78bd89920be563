import { ByteQueue } from './byte-queue.ts';
import { LimitError } from './errors.ts';
import { MESSAGE_LIMITS } from './scan.ts';

export const HEADER_BYTES = 4;

/** On a local socket, each message follows its length. */
export function headerOf(message: Uint8Array): Buffer {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(message.length);
  return header;
}

export class MessageReader extends ByteQueue {
  /** The next whole message, if one has arrived. */
  next(takes?: (bytes: number) => boolean): Buffer | undefined {
    const length = this.peek(HEADER_BYTES)?.readUInt32BE();
    if (length === undefined) return undefined;
    if (length > MESSAGE_LIMITS.bytes || takes?.(length) === false)
      throw new LimitError(`a message of ${length} bytes is too large`);
    return this.take(HEADER_BYTES + length)?.subarray(HEADER_BYTES);
  }
}
