/** Rows by name. A name that occurs twice, or is among `taken`, is a fault in the program. */
export function tableOf<Row extends { readonly name: string }>(
  rows: readonly Row[],
  taken: readonly string[] = [],
): ReadonlyMap<string, Row> {
  const table = new Map<string, Row>();
  for (const row of rows) {
    if (table.has(row.name) || taken.includes(row.name)) throw new Error(`${row.name} is defined twice`);
    table.set(row.name, row);
  }
  return table;
}

/** A table that knows its names without having its rows. Only `get`, and going through the values, asks for rows. */
export abstract class TableView<Row> implements ReadonlyMap<string, Row> {
  abstract get(name: string): Row | undefined;
  abstract has(name: string): boolean;
  abstract keys(): MapIterator<string>;

  get size(): number {
    return [...this.keys()].length;
  }

  *values(): MapIterator<Row> {
    for (const [, row] of this) yield row;
  }

  *entries(): MapIterator<[string, Row]> {
    for (const name of this.keys()) yield [name, this.get(name) as Row];
  }

  [Symbol.iterator](): MapIterator<[string, Row]> {
    return this.entries();
  }

  forEach(visit: (row: Row, name: string, table: ReadonlyMap<string, Row>) => void): void {
    for (const [name, row] of this) visit(row, name, this);
  }
}
