const PATHS = {
  fleet: 'M3 4h14v5H3zM3 11h14v5H3zM6 6.5h.01M6 13.5h.01',
  compliance: 'M10 2.5l6 2.2v4.8c0 3.8-2.5 6.5-6 8-3.5-1.5-6-4.2-6-8V4.7zM7.3 10l2 2 3.5-4',
  jobs: 'M8 5h9M8 10h9M8 15h9M3.5 5h1M3.5 10h1M3.5 15h1',
  rollouts: 'M3 16h4.5v-4H12V8h5M14.5 5.5L17 8l-2.5 2.5',
  run: 'M4 5l5 5-5 5M11 15h6',
  keys: 'M9.5 10.5L17 3M14 6l2.5 2.5M10.5 13a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0',
  audit: 'M5 3h7l3 3v11H5zM8 9h4M8 12.5h4',
  events: 'M2 10h3.5L8 4l4 12 2.5-6H18',
  theme: 'M17 10a7 7 0 1 1-14 0 7 7 0 0 1 14 0M10 3v14M10 7h6M10 10h7M10 13h6',
  leave: 'M8 4H4v12h4M8 10h9M14 7l3 3-3 3',
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
