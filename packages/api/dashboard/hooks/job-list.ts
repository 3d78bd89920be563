import type { BusEvent, JobList } from '../server/answers.ts';
import type { Query } from '../server/api.ts';
import { type Resource, useResource } from './resource.ts';
import { useServer } from './server.ts';

/** A loss changes the outcome of a running job. */
const changesJobs = ({ tag }: BusEvent): boolean => /^salt\/(job\/\d+\/(new|ret)|presence\/change)/.test(tag);

export function useJobList(query: Query): Resource<JobList> {
  const { api } = useServer();
  return useResource(JSON.stringify(query), (signal) => api.get<JobList>('muster/jobs', query, signal), changesJobs);
}
