import { expect, test } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { applySigned, CERTIFICATE_STATES, expectSigned, signingPolicy } from '../support/signing.ts';
import { RELEASES, startSaltMinion } from './support.ts';

test("Salt's minions and Muster's sign each other's certificates", async () => {
  const master = { salt_minions: true, peer: { '.*': ['x509.sign_remote_certificate'] } };
  const fleet = await startFleet({ master, files: CERTIFICATE_STATES });
  const dir = fleet.path('');
  const x509_signing_policies = { web: signingPolicy(dir, '*'), closed: signingPolicy(dir, 'other') };
  const settings = { x509_signing_policies, features: { x509_v2: true } };
  await Promise.all([
    fleet.startMinion('ours', settings),
    ...RELEASES.map((release) => startSaltMinion(fleet, release, `s${release}`, settings)),
  ]);
  await fleet.job('ours', 'state.apply', 'authority', { __kwarg__: true, pillar: { dir } });
  const check = async (id: string, ca: string) => {
    const refused = await applySigned(fleet, id, { ca, policy: 'closed' });
    expect(refused.certificate.comment).toMatch(/not permitted|may not use/);
    const { certificate } = await applySigned(fleet, id, { ca });
    expect(certificate.result, certificate.comment).toBe(true);
    expectSigned(fleet, id, ca);
    expect((await applySigned(fleet, id, { ca }, true)).certificate).toMatchObject({ result: true, changes: {} });
  };
  for (const release of RELEASES) await Promise.all([check('ours', `s${release}`), check(`s${release}`, 'ours')]);
});
