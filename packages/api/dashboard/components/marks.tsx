/** The word and the colour for a status. The tones are classes of styles/theme.css. */
export interface Mark {
  readonly label: string;
  readonly tone: string;
}

export function Badge({ of: { label, tone } }: { of: Mark }) {
  return <span class={`badge ${tone}`}>{label}</span>;
}

export function Status({ of: { label, tone } }: { of: Mark }) {
  return <span class={`status ${tone}`}>{label}</span>;
}
