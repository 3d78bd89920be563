import koffi from 'koffi';

const MAP_BYTES = 65_536;

function sharedMap(id: number): Uint8Array {
  const attach = koffi.load(null).func('void *shmat(int, void *, int)');
  return new Uint8Array(koffi.view(attach(id, null, 0), MAP_BYTES));
}

const id = process.env.__AFL_SHM_ID;

/** Under AFL++ the probes write straight into its coverage map. */
export const counters = id === undefined ? new Uint8Array(MAP_BYTES) : sharedMap(Number(id));
Object.assign(globalThis, { __hits: counters });
