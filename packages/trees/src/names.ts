/** The names that state and pillar files go by, from the paths of a listing. */
export function slsNames(files: readonly string[]): string[] {
  const names = files.filter((path) => path.endsWith('.sls')).map((path) => path.replace(/(\/init)?\.sls$/, ''));
  return [...new Set(names.map((name) => name.replaceAll('/', '.')))].sort();
}

export function topFileOf({ state_top }: { readonly state_top: string }): string {
  return state_top.replace(/^salt:\/\//, '');
}
