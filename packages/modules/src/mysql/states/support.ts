import { each, moot, type Plan, type PlanContext } from '@muster/runtime';
import { blocked } from '@muster/states';
import { t } from '@muster/values';
import { type Connection, literal, Mysql, NoServerError } from '../server.ts';

export async function withServer(
  context: PlanContext,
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

export async function databaseFacts(server: Mysql, name: string): Promise<string[] | undefined> {
  return (
    await server.rows(
      `SELECT default_character_set_name, default_collation_name FROM information_schema.schemata WHERE schema_name = BINARY ${literal(name)}`,
    )
  )[0];
}

/** Salt's states hand these on to the function that looks the account up. */
export const lookupKeywords = {
  ...each('password password_hash', moot('The account is found by its name and host.').secret()),
  ...each('passwordless unix_socket password_column', moot('The account is found by its name and host.')),
};
