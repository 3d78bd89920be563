// This is the list of the API's routes. It holds Salt's routes, which existing clients use, and Muster's own under
// `/muster`, which the dashboard uses. Each other file in this folder declares the routes of one subject.
import type { ApiServerOptions } from '@muster/config';
import type { EventFeed } from '../event-feed.ts';
import { openApiDocument } from '../http/openapi.ts';
import { openRoute, type Route } from '../http/route.ts';
import { auditRoute } from './audit.ts';
import { commandRoutes, minionRoutes } from './commands.ts';
import { driftRoutes } from './drift.ts';
import { eventRoute } from './events.ts';
import { fleetRoutes } from './fleet.ts';
import { hookRoutes } from './hook.ts';
import { invitationRoutes } from './invitations.ts';
import { jobStartRoute } from './job-start.ts';
import { jobRoutes } from './jobs.ts';
import { keyRoutes } from './keys.ts';
import { monitoringRoutes } from './monitoring.ts';
import { planRoutes } from './plans.ts';
import { rolloutRoutes } from './rollouts.ts';
import { runnerRoutes } from './runners.ts';
import { runningJobRoutes } from './running-jobs.ts';
import { saltJobRoutes } from './salt-jobs.ts';
import { sessionRoutes, tokenRoute } from './sessions.ts';

export function routeTable(options: ApiServerOptions, feed: EventFeed): Route[] {
  const routes: Route[] = [
    ...commandRoutes,
    ...(options.enable_sessions ? [...sessionRoutes, ...minionRoutes, ...saltJobRoutes] : []),
    tokenRoute,
    ...keyRoutes,
    ...invitationRoutes,
    ...hookRoutes(options),
    eventRoute(feed),
    ...fleetRoutes,
    ...jobRoutes,
    jobStartRoute,
    ...runningJobRoutes,
    ...runnerRoutes,
    ...driftRoutes,
    ...rolloutRoutes,
    ...planRoutes,
    auditRoute,
    ...monitoringRoutes,
    openRoute({ method: 'GET', path: '/openapi.json', summary: 'Describe these routes.' }, () =>
      openApiDocument(routes, options.root_prefix),
    ),
  ];
  return routes;
}
