/** Node parses every root certificate at its start if this is set, which takes longer than all the rest of a command. */
export const EXTRA_CERTIFICATES = 'NODE_EXTRA_CA_CERTS';
/** The variable that holds that value while Node starts, so that Node does not see it. */
export const EXTRA_CERTIFICATES_ASIDE = 'MUSTER_EXTRA_CA_CERTS';

/** The environment for another process of ours, whose launcher puts back what is set aside here. */
export function ownProcessEnvironment(env: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const { [EXTRA_CERTIFICATES]: certificates, ...rest } = env;
  return certificates === undefined ? rest : { ...rest, [EXTRA_CERTIFICATES_ASIDE]: certificates };
}

/** So that the commands that we run see the environment as it was given. */
export function restoreEnvironment(): void {
  const certificates = process.env[EXTRA_CERTIFICATES_ASIDE];
  if (certificates === undefined) return;
  process.env[EXTRA_CERTIFICATES] = certificates;
  delete process.env[EXTRA_CERTIFICATES_ASIDE];
}
