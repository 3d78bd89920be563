import { blocked, type Plan, unchanged } from '@muster/states';
import { type Connection, NoServerError, Postgres } from '../../databases/postgres.ts';
import type { StateContext } from '../define.ts';
import { foreseen } from '../support.ts';

export async function withServer(
  context: StateContext,
  connection: Connection,
  plan: (server: Postgres) => Promise<Plan>,
): Promise<Plan> {
  try {
    return await plan(new Postgres(context, connection));
  } catch (error) {
    if (error instanceof NoServerError) return blocked(`PostgreSQL cannot be asked: ${error.message}`);
    throw error;
  }
}

export function creation(server: Postgres, kind: string, name: string, statement: string): Plan {
  return foreseen({ subject: `The ${kind} ${name}`, verb: 'created', changes: { [name]: 'Present' } }, () =>
    server.run(statement),
  );
}

export function removal(server: Postgres, kind: string, name: string, exists: boolean, statement: string): Plan {
  return exists
    ? foreseen({ subject: `The ${kind} ${name}`, verb: 'removed', changes: { [name]: 'Absent' } }, () =>
        server.run(statement),
      )
    : unchanged(`There is no ${kind} ${name}`);
}
