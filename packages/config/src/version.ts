import { version } from '../../../package.json';

export const MUSTER_VERSION: string = version;

/** The release of Salt whose behaviour Muster follows. State trees branch on it. */
export const SALT_VERSION = '3006.29';
