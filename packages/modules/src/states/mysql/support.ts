import { blocked, type Plan } from '@muster/states';
import { t } from '@muster/values';
import { type Connection, Mysql, NoServerError } from '../../databases/mysql.ts';
import type { StateContext } from '../define.ts';

export async function withServer(
  context: StateContext,
  connection: Connection,
  plan: (server: Mysql) => Promise<Plan>,
): Promise<Plan> {
  try {
    return await plan(new Mysql(context, connection));
  } catch (error) {
    if (error instanceof NoServerError) return blocked(`MySQL cannot be asked: ${error.message}`);
    throw error;
  }
}

export const word = t.text.refined('one word', (text) => (/^\w+$/.test(text) ? text : undefined));
export const host = t.text.default('localhost');
