import { type ComponentChildren, Fragment } from 'preact';

export function FactList({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(([name, fact]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd class="clip">{fact}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
