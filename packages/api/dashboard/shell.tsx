import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { Icon } from './components/icon.tsx';
import { Empty, Failure } from './components/notices.tsx';
import { useAction } from './hooks/action.ts';
import { useKeys } from './hooks/keys.ts';
import { type Place, usePlace } from './hooks/place.ts';
import { useConnection, useServer } from './hooks/server.ts';
import { useShortcuts } from './hooks/shortcuts.ts';
import type { Theme } from './hooks/theme.ts';
import { AuditPage } from './pages/audit.tsx';
import { CompliancePage } from './pages/compliance/page.tsx';
import { EventsPage } from './pages/events.tsx';
import { FleetPage } from './pages/fleet.tsx';
import { JobPage } from './pages/job/page.tsx';
import { JobsPage } from './pages/jobs.tsx';
import { KeysPage } from './pages/keys/page.tsx';
import { MinionPage } from './pages/minion/page.tsx';
import { RolloutsPage } from './pages/rollouts.tsx';
import { RunPage } from './pages/run/page.tsx';
import type { Connection } from './server/event-stream.ts';

const SECTIONS = [
  { name: 'fleet', label: 'Fleet', key: 'f' },
  { name: 'compliance', label: 'Compliance', key: 'c' },
  { name: 'jobs', label: 'Jobs', key: 'j' },
  { name: 'rollouts', label: 'Rollouts', key: 'o' },
  { name: 'run', label: 'Run', key: 'r' },
  { name: 'keys', label: 'Keys', key: 'k' },
  { name: 'audit', label: 'Audit', key: 'a' },
  { name: 'events', label: 'Events', key: 'e' },
] as const;

const CONNECTIONS: Record<Connection, { label: string; tone: string; warning?: string }> = {
  connecting: { label: 'Connecting', tone: 'idle' },
  live: { label: 'Live', tone: 'good' },
  reconnecting: { label: 'Reconnecting', tone: 'warn', warning: 'The connection to salt-api is lost.' },
  no_master: { label: 'No master', tone: 'warn', warning: 'The master does not answer.' },
};

export function Shell({ theme, logOut }: { theme: Theme; logOut(): Promise<void> }) {
  const { session } = useServer();
  const place = usePlace();
  const connection = CONNECTIONS[useConnection()];
  const keys = useKeys();
  const leaving = useAction();
  const main = useRef<HTMLElement>(null);
  const pending = keys.value?.filter(({ state }) => state === 'pending').length ?? 0;
  const allowed: Partial<Record<string, boolean>> = {
    compliance: session.sees_some_drift,
    keys: keys.isAllowed,
    audit: session.may_read_audit,
  };
  const sections = SECTIONS.filter(({ name }) => allowed[name] ?? true);
  useShortcuts(SECTIONS);
  useEffect(() => {
    const title = place.id ?? SECTIONS.find(({ name }) => name === place.section)?.label;
    document.title = title ? `${title} · Muster` : 'Muster';
    // Tab then goes on from the new page, and not from the link that led to it.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);

  return (
    <div class="shell">
      <header class="sidebar">
        <a class="brand" href="#/fleet">
          <img src="icon.svg" alt="" /> Muster
        </a>
        <nav aria-label="Pages">
          {sections.map(({ name, label, key }) => (
            <a key={name} href={`#/${name}`} title={`g, then ${key}`} aria-current={name === place.section && 'page'}>
              <Icon name={name} /> {label}
              {name === 'keys' && pending > 0 && (
                <span class="badge warn">
                  {pending} <span>pending</span>
                </span>
              )}
            </a>
          ))}
        </nav>
        <div class="account">
          <span class={`status ${connection.tone}`}>{connection.label}</span>
          <button type="button" class="quiet" onClick={theme.toggle}>
            <Icon name="theme" /> {theme.isDark ? 'Light theme' : 'Dark theme'}
          </button>
          <button type="button" class="quiet" disabled={leaving.isBusy} onClick={() => leaving.run(logOut)}>
            <Icon name="leave" /> Log out {session.user}
          </button>
        </div>
      </header>
      <main ref={main} key={place.visit} tabIndex={-1}>
        {connection.warning && (
          <p class="notice warn" role="alert">
            {connection.warning} This page may be out of date, and will catch up by itself.
          </p>
        )}
        <Failure error={leaving.error} retry={() => leaving.run(logOut)} />
        <Page place={place} keys={keys} />
      </main>
    </div>
  );
}

function Page({ place: { section, id, query }, keys }: { place: Place; keys: ReturnType<typeof useKeys> }) {
  // Data that a page cannot show must not take the navigation with it.
  const [fault, retry] = useErrorBoundary();
  if (fault) return <Failure error={new Error(`This page cannot be shown: ${fault}`)} retry={retry} />;
  switch (section) {
    case 'fleet':
      return id ? <MinionPage id={id} /> : <FleetPage query={query} />;
    case 'compliance':
      return <CompliancePage query={query} />;
    case 'rollouts':
      return <RolloutsPage query={query} />;
    case 'audit':
      return <AuditPage query={query} />;
    case 'jobs':
      return id ? <JobPage jid={id} query={query} /> : <JobsPage query={query} />;
    case 'run':
      return <RunPage query={query} />;
    case 'keys':
      return <KeysPage keys={keys} query={query} />;
    case 'events':
      return <EventsPage query={query} />;
    default:
      return (
        <Empty title="There is no such page">
          <a href="#/fleet">Go to the fleet</a>
        </Empty>
      );
  }
}
