// The launcher of the programs that run from parts. It starts the one of its own name.
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { restoreEnvironment } from '@muster/config';
import { PARTS_FILE, Parts } from './parts.ts';
import { tuneForShortRun, untuned } from './short-run.ts';

const name = basename(__filename, '.cjs');
const lib = join(__dirname, '../lib');
const program = join(lib, `${name}.cjs`);

restoreEnvironment();
tuneForShortRun();
const parts = new Parts(join(lib, PARTS_FILE));
// The build runs each program this far, to fill the cache.
if (process.env.MUSTER_COMPILE_ONLY === undefined) parts.run(name, untuned(createRequire(program)), program, lib);
