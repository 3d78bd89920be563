import type { ComponentChildren } from 'preact';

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

const TYPE_LABELS = Object.fromEntries(Object.entries(TARGET_TYPES).map(([name, [label]]) => [name, label]));

interface TextProps {
  label: string;
  value: string;
  onChange(value: string): void;
  placeholder?: string;
  id?: string;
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

/** A field with its name above it. `id` is that of the control. */
export function Labelled({ id, label, children }: { id: string; label: string; children: ComponentChildren }) {
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children}
    </div>
  );
}

export function LabelledText({ placeholder = '', ...props }: TextProps & { id: string }) {
  return (
    <Labelled id={props.id} label={props.label}>
      <TextField placeholder={placeholder} {...props} />
    </Labelled>
  );
}

/** `options` has the label of each value. A value from the address that is not among them is shown as it is. */
export function Select({ label, value, onChange, options, id }: TextProps & { options: Record<string, string> }) {
  return (
    <select id={id} aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {Object.entries(Object.hasOwn(options, value) ? options : { ...options, [value]: value }).map(([name, text]) => (
        <option key={name} value={name}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface ChoiceProps<Name extends string> {
  options: Record<Name, string>;
  chosen: Name;
  onChoose(name: Name): void;
}

/** A choice among a few, all in view. */
export function Choice<Name extends string>({ options, chosen, onChoose }: ChoiceProps<Name>) {
  return (
    <div class="choice">
      {Object.entries<string>(options).map(([name, label]) => (
        <button key={name} type="button" aria-pressed={name === chosen} onClick={() => onChoose(name as Name)}>
          {label}
        </button>
      ))}
    </div>
  );
}

const MAX_ROWS = 12;

/** Not an `input`, which drops the line breaks of a script. Enter submits, as in the other fields. */
export function ArgumentsField({ value, onChange, placeholder }: Omit<TextProps, 'label'>) {
  const submitOnEnter = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
  };
  return (
    <textarea
      id="arguments"
      aria-label="Arguments"
      placeholder={placeholder}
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

export interface TargetProps {
  text: string;
  type: string;
  onText(text: string): void;
  onType(type: string): void;
}

export function TargetField({ text, type, onText, onType }: TargetProps) {
  const example = TARGET_TYPES[type as keyof typeof TARGET_TYPES]?.[1];
  return (
    <div class="joined">
      <Select label="Kind of target" options={TYPE_LABELS} value={type} onChange={onType} />
      <TextField id="target" label="Target" placeholder={example} value={text} onChange={onText} />
    </div>
  );
}
