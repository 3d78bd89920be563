import { MusterError } from '@muster/values';

/** The peer broke the protocol. Its connection ends, and nothing else does. */
export class ProtocolError extends MusterError {
  constructor(message: string) {
    super('PROTOCOL_VIOLATION', message);
  }
}

export class LimitError extends MusterError {
  constructor(message: string) {
    super('LIMIT_EXCEEDED', message);
  }
}
