// The launcher in dist/bin and dist/lib of each program that is one bundle. It starts the bundle of its own name.
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { restoreEnvironment } from '@muster/config';
import { compileBundle } from './code-cache.ts';

const name = basename(__filename, '.cjs');
const lib = join(__dirname, '../lib');
const program = join(lib, `${name}.cjs`);

restoreEnvironment();
const script = compileBundle(join(lib, `${name}.bundle.js`));
// The build runs each program this far, to fill the cache.
if (process.env.MUSTER_COMPILE_ONLY === undefined) script.runInThisContext()(createRequire(program), program, lib);
