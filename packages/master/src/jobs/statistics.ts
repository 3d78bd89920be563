import { type Metric, type Outcome, REFUSALS } from '@muster/protocol';
import { dict } from '@muster/values';

const LATENCY_BOUNDS_SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, 1800, Number.POSITIVE_INFINITY];
const ENDINGS: readonly Outcome[] = [
  'returned',
  'failed',
  'interrupted',
  'not_connected',
  'not_delivered',
  'lost',
  'expired',
  ...REFUSALS,
];

/** Counts since the master's start. */
export class JobStatistics {
  #jobs = 0;
  #latencySum = 0;
  readonly #endings = new Map(ENDINGS.map((outcome) => [outcome, 0]));
  readonly #buckets = LATENCY_BOUNDS_SECONDS.map((bound) => ({ bound, count: 0 }));

  published(): void {
    this.#jobs += 1;
  }

  ended(outcome: Outcome): void {
    this.#endings.set(outcome, (this.#endings.get(outcome) ?? 0) + 1);
  }

  returned(outcome: Outcome, seconds: number): void {
    this.ended(outcome);
    this.#latencySum += Math.max(0, seconds);
    for (const bucket of this.#buckets) if (seconds <= bucket.bound) bucket.count += 1;
  }

  metrics(): Metric[] {
    const buckets = this.#buckets.map(({ bound, count }) => ({
      suffix: '_bucket',
      labels: dict({ le: Number.isFinite(bound) ? String(bound) : '+Inf' }),
      value: count,
    }));
    return [
      { name: 'jobs_total', type: 'counter', help: 'Jobs published.', samples: [{ value: this.#jobs }] },
      {
        name: 'job_outcomes_total',
        type: 'counter',
        help: 'How jobs ended, counted for each targeted minion.',
        samples: [...this.#endings].map(([outcome, value]) => ({ labels: dict({ outcome }), value })),
      },
      {
        name: 'job_latency_seconds',
        type: 'histogram',
        help: "From publishing a job until a minion's return is stored.",
        samples: [
          ...buckets,
          { suffix: '_sum', value: this.#latencySum },
          { suffix: '_count', value: buckets.at(-1)?.value ?? 0 },
        ],
      },
    ];
  }
}
