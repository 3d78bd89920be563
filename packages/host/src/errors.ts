import { MusterError } from '@muster/values';

/** A command could not be started, or a function could not do what it was asked to. */
export class ExecutionError extends MusterError {
  constructor(message: string, options?: ErrorOptions) {
    super('EXECUTION_FAILED', message, options);
  }
}

export class NotSupportedError extends MusterError {
  constructor(what: string) {
    super('NOT_SUPPORTED', `${what} is not supported`);
  }
}
