import type { BusEvent, JobList } from '../server/answers.ts';
import type { Query } from '../server/api.ts';
import { firstFilledPage } from '../server/search.ts';
import { type Resource, useResource } from './resource.ts';
import { useServer } from './server.ts';

/** A loss changes the outcome of a running job. */
const changesJobs = ({ tag }: BusEvent): boolean =>
  /^salt\/((job|run|wheel)\/\d+\/(new|ret)|batch\/|presence\/change)/.test(tag);

export function useJobList(query: Query, start?: string): Resource<JobList> {
  const { api } = useServer();
  return useResource(
    JSON.stringify([query, start]),
    (signal) =>
      firstFilledPage(
        start,
        (before) => api.get<JobList>('muster/jobs', { ...query, before }, signal),
        ({ jobs }) => jobs,
      ),
    changesJobs,
  );
}
