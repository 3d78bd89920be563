import { messageOf } from '@muster/values';
import type { FunctionContext } from '../context.ts';

/** For a function that in Salt returns False when it fails, so that a template goes on. The job still fails. */
export async function orFalse<T>(context: FunctionContext, work: () => Promise<T>): Promise<T | false> {
  try {
    return await work();
  } catch (error) {
    context.log.error(messageOf(error));
    context.setRetcode(1);
    return false;
  }
}
