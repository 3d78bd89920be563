// This is the list of the API's routes. It holds Salt's routes, which existing clients use, and Muster's own under
// `/muster`, which the dashboard uses. Each other file in this folder declares the routes of one subject.
import type { ApiServerOptions } from '@muster/config';
import type { EventFeed } from '../event-feed.ts';
import { openApiDocument } from '../http/openapi.ts';
import { openRoute, type Route } from '../http/route.ts';
import { commandRoutes, minionRoutes } from './commands.ts';
import { driftRoutes } from './drift.ts';
import { eventRoute } from './events.ts';
import { fleetRoutes } from './fleet.ts';
import { hookRoutes } from './hook.ts';
import { jobRoutes, saltJobRoutes } from './jobs.ts';
import { keyRoutes } from './keys.ts';
import { monitoringRoutes } from './monitoring.ts';
import { rolloutRoutes } from './rollouts.ts';
import { sessionRoutes, tokenRoute } from './sessions.ts';

export function routeTable(options: ApiServerOptions, feed: EventFeed): Route[] {
  const routes: Route[] = [
    ...commandRoutes,
    ...(options.enable_sessions ? [...sessionRoutes, ...minionRoutes, ...saltJobRoutes] : []),
    tokenRoute,
    ...keyRoutes,
    ...hookRoutes(options),
    eventRoute(feed),
    ...fleetRoutes,
    ...jobRoutes,
    ...driftRoutes,
    ...rolloutRoutes,
    ...monitoringRoutes,
    openRoute({ method: 'GET', path: '/openapi.json', summary: 'Describe these routes.' }, () =>
      openApiDocument(routes, options.root_prefix),
    ),
  ];
  return routes;
}
