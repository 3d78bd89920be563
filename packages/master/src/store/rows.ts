export type Parameter = string | number | Uint8Array | null;
/** Runs a query whose parameters are written `?`. */
export type Rows = <Row>(sql: string, ...parameters: Parameter[]) => Promise<Row[]>;

/** Pads a list of parameters to a power of two, so that there are few statements to prepare. */
export function padded(values: readonly Parameter[]): Parameter[] {
  return Array.from({ length: 2 ** Math.ceil(Math.log2(values.length)) }, (_, at) => values[at] ?? null);
}
