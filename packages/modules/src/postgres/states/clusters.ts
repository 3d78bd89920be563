import { oneWord, runQuery, runTool, valued, when } from '@muster/host';
import { defineState, flag, type PlanContext, planSteps, type State, withoutTool } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { t } from '@muster/values';

async function clusterOf(
  context: PlanContext,
  version: string,
  name: string,
): Promise<{ port?: string; datadir?: string } | undefined> {
  const rows = (await runQuery(context, ['pg_lsclusters', '--no-header'])).split('\n').map((line) => line.split(/\s+/));
  const row = rows.find((fields) => fields[0] === version && fields[1] === name);
  return row && { port: row[2], datadir: row[5] };
}

/** Clusters are a notion of Debian's packaging. */
export function postgresClusterStates(): State[] {
  const cluster = { name: oneWord, version: oneWord };
  const optional = t.text.optional();
  return [
    defineState({
      name: 'postgres_cluster.present',
      summary: 'Make sure that a PostgreSQL cluster exists, on Debian and its kin.',
      params: {
        ...cluster,
        port: optional,
        encoding: optional,
        locale: optional,
        datadir: optional,
        allow_group_access: flag.default(false),
        data_checksums: flag.default(false),
        wal_segsize: optional,
      },
      async plan(args, context) {
        const obstacle = withoutTool(context, 'pg_createcluster');
        if (obstacle) return obstacle;
        const { name, version } = args;
        const found = await clusterOf(context, version, name);
        const differing = found && (['port', 'datadir'] as const).find((key) => args[key] && args[key] !== found[key]);
        if (found)
          return differing
            ? failed(`The cluster ${version}/${name} exists, with the ${differing} ${found[differing]}`)
            : unchanged(`The cluster ${version}/${name} exists`);
        const options = (['port', 'encoding', 'locale', 'datadir'] as const).flatMap((key) =>
          valued(`--${key}`, args[key]),
        );
        const forInitdb = [
          ...when(args.allow_group_access, '--allow-group-access'),
          ...when(args.data_checksums, '--data-checksums'),
          ...valued('--wal-segsize', args.wal_segsize),
        ];
        return planSteps(`The cluster ${version}/${name}`, [
          {
            verb: 'created',
            changes: { [`${version}/${name}`]: 'Present' },
            async apply(acting) {
              await runTool(acting, ['pg_createcluster', ...options, version, name, '--', ...forInitdb]);
            },
          },
        ]);
      },
    }),
    defineState({
      name: 'postgres_cluster.absent',
      summary: 'Make sure that a PostgreSQL cluster does not exist, on Debian and its kin.',
      params: cluster,
      plan: async ({ name, version }, context) =>
        context.host.hasTool('pg_dropcluster') && (await clusterOf(context, version, name))
          ? planSteps(`The cluster ${version}/${name}`, [
              {
                verb: 'removed',
                changes: { [name]: 'Absent' },
                async apply(acting) {
                  await runTool(acting, ['pg_dropcluster', '--stop', version, name]);
                },
              },
            ])
          : unchanged(`There is no cluster ${version}/${name}`),
    }),
  ];
}
