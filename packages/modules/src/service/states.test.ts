import { testCases } from '../../test/cases.ts';

const UNIT = 'muster-demo.service';
const name = 'muster-demo';
const files = { '/run/systemd/system': '' };
const START = `systemctl start -- ${UNIT}`;
const ENABLE = `systemctl --no-pager enable -- ${UNIT}`;
const active = (state) => ({ '--property=ActiveState': `ActiveState=${state}\n` });
const boot = (state) => ({ 'is-enabled': { retcode: state === 'disabled' ? 1 : 0, stdout: `${state}\n` } });
const unit = (activeState, fileState, needsReload = 'no') => ({
  ...active(activeState),
  ...boot(fileState),
  show: `Id=${UNIT}\nLoadState=loaded\nFragmentPath=/lib/systemd/system/${UNIT}\nDropInPaths=\nNeedDaemonReload=${needsReload}\n`,
});
const started = { [START]: { answers: active('active') } };

testCases([
  {
    state: 'service.running',
    title: 'starts and enables',
    args: { name, enable: true },
    files,
    answers: unit('inactive', 'disabled'),
    after: { ...started, [ENABLE]: { answers: boot('enabled') } },
    commands: [START, ENABLE],
    changes: { [name]: true },
  },
  {
    state: 'service.running',
    title: 'leaves a running unit that cannot be enabled',
    args: { name, enable: true },
    files,
    answers: unit('active', 'static'),
    commands: [],
    changes: {},
  },
  {
    state: 'service.running',
    title: 'has an edited unit file read first, but not in a dry run',
    args: { name },
    files,
    answers: unit('inactive', 'enabled', 'yes'),
    after: started,
    commands: ['systemctl --no-pager daemon-reload', START],
    changes: { [name]: true },
  },
  {
    state: 'service.running',
    title: 'quotes the journal, and does not enable, when the start fails',
    args: { name, enable: true },
    files,
    answers: {
      ...unit('inactive', 'disabled'),
      [START]: { retcode: 1, stderr: `Job for ${UNIT} failed because the control process exited with error code.\n` },
      journalctl: 'bind: Address already in use\n',
    },
    commands: [START],
    fails: 'Address already in use',
    changes: {},
    preview: { [name]: true },
  },
  {
    state: 'service.running',
    title: 'reports the start when enabling fails',
    args: { name, enable: true },
    files,
    answers: {
      ...unit('inactive', 'disabled'),
      [ENABLE]: { retcode: 1, stderr: 'Failed to enable unit: Read-only file system\n' },
    },
    after: started,
    commands: [START, ENABLE],
    fails: 'Read-only file system',
    changes: { [name]: true },
  },
  {
    state: 'service.running',
    title: 'fails when the daemon ends at once',
    args: { name },
    files,
    answers: unit('failed', 'enabled'),
    commands: [START],
    fails: 'was started, but is not running',
    changes: {},
    preview: { [name]: true },
  },
  {
    state: 'service.dead',
    title: 'stops a unit that is waiting to be started again',
    args: { name },
    files,
    answers: unit('activating', 'enabled'),
    after: { stop: { answers: active('inactive') } },
    commands: [`systemctl stop -- ${UNIT}`],
    changes: { [name]: true },
  },
  {
    state: 'service.masked',
    title: 'masks until the next boot',
    args: { name, runtime: true },
    files,
    commands: [`systemctl --no-pager mask --runtime -- ${UNIT}`],
    changes: { masked: { old: false, new: true } },
  },
]);
