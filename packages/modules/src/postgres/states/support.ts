import { type Plan, type PlanContext, planSteps } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { type Connection, NoServerError, Postgres } from '../server.ts';

export async function withServer(
  context: PlanContext,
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

/** For a state that removes something from a database. If that is gone, so is all that was in it. */
export async function withinDatabase(
  context: PlanContext,
  connection: Connection,
  plan: (server: Postgres) => Promise<Plan>,
): Promise<Plan> {
  const planned = await withServer(context, connection, plan);
  const isGone = planned.kind === 'blocked' && /database ".*" does not exist/.test(planned.comment);
  return isGone ? unchanged(`There is no database ${connection.maintenance_db}`) : planned;
}

export function creation(server: Postgres, kind: string, name: string, statement: string): Plan {
  return planSteps(`The ${kind} ${name}`, [
    { verb: 'created', changes: { [name]: 'Present' }, apply: (acting) => server.execute(acting, statement) },
  ]);
}

export function removal(server: Postgres, kind: string, name: string, exists: boolean, statement: string): Plan {
  if (!exists) return unchanged(`There is no ${kind} ${name}`);
  return planSteps(`The ${kind} ${name}`, [
    { verb: 'removed', changes: { [name]: 'Absent' }, apply: (acting) => server.execute(acting, statement) },
  ]);
}
