export const tags = {
  auth: 'salt/auth',
  key: 'salt/key',
  presenceChange: 'salt/presence/change',
  presenceList: 'salt/presence/present',
  legacyMinionStart: 'minion_start',
  minionStart: (id: string): string => `salt/minion/${id}/start`,
  jobNew: (jid: string): string => `salt/job/${jid}/new`,
  jobReturn: (jid: string, id: string): string => `salt/job/${jid}/ret/${id}`,
  jobProgress: (jid: string, id: string, runNumber: number): string => `salt/job/${jid}/prog/${id}/${runNumber}`,
  jobOutput: (jid: string, id: string): string => `muster/job/${jid}/output/${id}`,
  returnerError: (jid: string, id: string): string => `muster/job/${jid}/returner/${id}`,
  rollout: (jid: string, what: string): string => `salt/batch/${jid}/${what}`,
  runnerNew: (jid: string): string => `salt/run/${jid}/new`,
  runnerReturn: (jid: string): string => `salt/run/${jid}/ret`,
  wheelNew: (jid: string): string => `salt/wheel/${jid}/new`,
  wheelReturn: (jid: string): string => `salt/wheel/${jid}/ret`,
  beacon: (id: string, name: string): string => `salt/beacon/${id}/${name}`,
  reactorCause: 'muster/reactor/cause',
  eventGap: 'muster/events/gap',
  eventsDropped: 'muster/events/dropped',
  eventReturnError: 'muster/event_return/error',
  reactorLoop: 'muster/reactor/loop',
  reactorError: 'muster/reactor/error',
  presenceReason: (id: string, change: 'new' | 'lost'): string => `muster/presence/${id}/${change}`,
  drift: (id: string, status: string): string => `muster/drift/${id}/${status}`,
  converted: (id: string): string => `muster/convert/${id}`,
  invitation: 'muster/invitation',
  duplicateMinion: (id: string): string => `muster/auth/${id}/duplicate`,
};

const MASTERS_OWN =
  /^(muster\/|salt\/(auth|key|presence|job|run|wheel|netapi|batch|cloud)(\/|$)|minion_start$|\d{20}$)/;
const NAMES_A_MINION = /^salt\/(?:minion|beacon)\/([^/]*)/;

/** Subscribers trust these tags to come from the master, or from the minion that they name. */
export function mayMinionSend(id: string, tag: string): boolean {
  if (MASTERS_OWN.test(tag) || tag === tags.minionStart(id)) return false;
  return (NAMES_A_MINION.exec(tag)?.[1] ?? id) === id;
}
