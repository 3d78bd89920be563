import { type CompiledPillar, Encoded, encode, encodeWithinLimits } from '@muster/protocol';
import { Secrets } from '@muster/runtime';
import { ERRORS, hasErrors } from '@muster/targeting';
import { type Dict, type Infer, t } from '@muster/values';
import { outlineOf, pillarOutline } from './outline.ts';

/** A compiled pillar in the forms that the master needs, so that its main thread never decodes or masks one. */
export const preparedPillar = t.record({
  /** In msgpack. */
  pillar: t.bytes,
  secrets: t.list(t.string),
  /** For targeting. It has no `bytes` if they are those of the pillar. */
  copy: t.record({ bytes: t.bytes.optional(), outline: pillarOutline }).optional(),
});
export type PreparedPillar = Infer<typeof preparedPillar>;

/** The `CompiledPillar` that a minion is sent. */
export class PillarAnswer extends Encoded {
  readonly secrets: readonly string[];

  constructor({ pillar, secrets }: Omit<PreparedPillar, 'copy'>, options: Dict) {
    super(Encoded.record({ pillar: new Encoded([pillar]), secrets, options }).pieces);
    this.secrets = secrets;
  }
}

export function prepare({ pillar, secrets, options }: CompiledPillar, wantsCopy: boolean): PreparedPillar {
  const whole = encode(pillar);
  new PillarAnswer({ pillar: whole, secrets }, options).checkedAsResult();
  if (!wantsCopy) return { pillar: whole, secrets, copy: undefined };
  const copy = hasErrors(pillar) ? { [ERRORS]: pillar.get(ERRORS) } : new Secrets(secrets).mask(pillar);
  const bytes = copy === pillar ? undefined : encodeWithinLimits(copy);
  return { pillar: whole, secrets, copy: { bytes, outline: outlineOf(bytes ?? whole) } };
}
