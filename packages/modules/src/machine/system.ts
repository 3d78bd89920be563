import { outlastShutdown, parseAssignments, readLines, runTool } from '@muster/host';
import { count, defineFunction, type ExecutionFunction, unsupported } from '@muster/runtime';
import { strftime } from '@muster/templates';

export function systemFunctions(): ExecutionFunction[] {
  const stopping = (name: string, summary: string, option: string): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      params: { at_time: count.default(0).about('Minutes to wait first.') },
      async run({ at_time }, context) {
        if (at_time === 0) outlastShutdown(context.config.cachedir);
        return (await runTool(context, ['shutdown', option, at_time > 0 ? `+${at_time}` : 'now'])).trim();
      },
    });
  const telling = (name: string, summary: string, format: string): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      params: { utc_offset: unsupported() },
      run: () => strftime(format, Date.now() / 1000),
    });
  return [
    stopping('system.reboot', 'Restart the machine.', '-r'),
    stopping('system.shutdown', 'Shut the machine down.', '-h'),
    stopping('system.poweroff', 'Shut the machine down and cut its power.', '-P'),
    stopping('system.halt', 'Halt the machine.', '-H'),
    telling('system.get_system_time', "Give the machine's time of day.", '%I:%M:%S %p'),
    telling('system.get_system_date', "Give the machine's date.", '%a %m/%d/%Y'),
    telling('system.get_system_date_time', "Give the machine's date and time.", '%Y-%m-%d %H:%M:%S'),
    defineFunction({
      name: 'system.get_computer_name',
      summary: "Give the machine's host name.",
      run: () => readLines('/proc/sys/kernel/hostname').join(),
    }),
    defineFunction({
      name: 'system.get_computer_desc',
      summary: "Give the machine's pretty name, or False.",
      run: () => parseAssignments(readLines('/etc/machine-info').join('\n')).get('PRETTY_HOSTNAME') ?? false,
    }),
  ];
}
