import type { ComponentChildren } from 'preact';

interface Props {
  title: string;
  /** The page above this one. */
  parent?: { label: string; href: string };
  /** Shown after the title. */
  marks?: ComponentChildren;
  /** The page's actions. */
  children?: ComponentChildren;
}

export function Heading({ title, parent, marks, children }: Props) {
  return (
    <header class="heading">
      <h1>
        {parent && <a href={parent.href}>{parent.label}</a>} {title}
      </h1>
      {marks}
      {children && <div class="row actions">{children}</div>}
    </header>
  );
}
