const TARGET_TYPES = {
  glob: ['Glob', 'web*'],
  compound: ['Compound', 'G@os:Debian and not db*'],
  list: ['List', 'web1,web2'],
  pcre: ['Regex', 'web\\d+'],
  grain: ['Grain', 'os:Debian'],
  grain_pcre: ['Grain regex', 'os:(Debian|Ubuntu)'],
  pillar: ['Pillar', 'role:web'],
  pillar_pcre: ['Pillar regex', 'role:(web|db)'],
  ipcidr: ['Subnet', '10.0.0.0/24'],
  nodegroup: ['Nodegroup', 'the name of a nodegroup'],
} as const;

interface TextProps {
  label: string;
  value: string;
  onChange(value: string): void;
  placeholder?: string;
  id?: string;
  list?: string;
}

export function TextField({ label, onChange, placeholder = label, ...rest }: TextProps) {
  return (
    <input
      {...rest}
      type="text"
      aria-label={label}
      placeholder={placeholder}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

const MAX_ROWS = 12;

/** Not an `input`, which drops the line breaks of a script. Enter submits, as in the other fields. */
export function ArgumentsField({ value, onChange }: Pick<TextProps, 'value' | 'onChange'>) {
  const submitOnEnter = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
  };
  return (
    <textarea
      id="arguments"
      aria-label="Arguments"
      placeholder="as after salt: 'df -h' cwd=/srv"
      rows={Math.min(MAX_ROWS, value.split('\n').length)}
      value={value}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onKeyDown={submitOnEnter}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

interface TargetProps {
  text: string;
  type: string;
  onText(text: string): void;
  onType(type: string): void;
}

export function TargetField({ text, type, onText, onType }: TargetProps) {
  const example = TARGET_TYPES[type as keyof typeof TARGET_TYPES]?.[1];
  return (
    <div class="joined">
      <select aria-label="Kind of target" value={type} onChange={(event) => onType(event.currentTarget.value)}>
        {Object.entries(TARGET_TYPES).map(([name, [label]]) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
        {example === undefined && <option value={type}>{type}</option>}
      </select>
      <TextField id="target" label="Target" placeholder={example} value={text} onChange={onText} />
    </div>
  );
}
