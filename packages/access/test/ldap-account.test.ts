import { expect, test } from 'vitest';
import { barOn } from '../src/logins/ldap/account.ts';

const NOW = Date.parse('2026-01-01T00:00:00Z');

test.each([
  ['pwdEndTime', '20260101005959+0100', '202601010001Z'],
  ['krbPrincipalExpiration', '20251231235959.5Z', '20251231230001-0100'],
  ['shadowExpire', '20454', '20455'],
  ['shadowExpire', '1', '-1'],
  ['nsAccountLock', 'TRUE', 'false'],
  ['userAccountControl', '514', '66048'],
  ['msDS-User-Account-Control-Computed', '16', '0'],
  ['accountExpires', '134116991990000000', '134116992010000000'],
  ['accountExpires', '1', '0'],
  ['accountExpires', '1', '9223372036854775807'],
])('%s bars an account at %s, and not at %s', (attribute, barred, open) => {
  const barWith = (value) => barOn({ dn: 'uid=ann', [attribute.toLowerCase()]: value }, NOW);
  expect([barWith(barred), barWith(open)]).toEqual([attribute, undefined]);
});
