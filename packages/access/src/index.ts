// This package says who someone is and what they may do, for every door of the master: the command line, `salt-api`,
// Salt's Python clients and peers. `logins/` checks passwords and tokens, and `rules/` reads and applies access lists.
export { localAddress, originOf } from './logins/authenticator.ts';
export { answerPasswordCheck } from './logins/checker/answer.ts';
export { type Admission, CREDENTIALS, type LoginParts, Logins } from './logins/logins.ts';
export { isSameSecret } from './logins/secrets.ts';
export { TooManyLogins } from './logins/throttle.ts';
export { Tokens } from './logins/tokens.ts';
export { watchAccount } from './logins/watch.ts';
export * from './rules/authorise.ts';
export { barOf } from './rules/blacklist.ts';
export { driftReach, jobOfTag, visibleData } from './rules/events.ts';
export { AccessLists, PublisherAcl } from './rules/lists.ts';
export { PeerRules } from './rules/peers.ts';
export { EVERYONE, NOBODY, type OwnKind, type Reach, type Resolver, Rights } from './rules/rights.ts';
export type { Rule } from './rules/rules.ts';
export { checkTarget, type TargetExpression, visibleTarget } from './rules/targets.ts';
