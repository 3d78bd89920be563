import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import { isDict, t } from '@muster/values';
import { confFile, readConfiguration, shown } from './configuration.ts';
import { editParameters, planEdit } from './edit.ts';

export function logrotateFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'logrotate.show_conf',
      summary: "Give logrotate's directives and blocks, with those of included files.",
      readOnly: true,
      params: { conf_file: confFile },
      run: ({ conf_file }) => shown(readConfiguration(conf_file), conf_file),
    }),
    defineFunction({
      name: 'logrotate.get',
      summary: "Give a directive, a log's block, or a directive in that block. Gives False if there is none.",
      example: '/var/log/wtmp rotate',
      readOnly: true,
      params: { key: t.text, value: t.text.optional(), conf_file: confFile },
      run({ key, value, conf_file }) {
        const found = shown(readConfiguration(conf_file), conf_file).get(key) ?? false;
        if (!value) return found;
        return isDict(found) ? (found.get(value) ?? false) : false;
      },
    }),
    defineFunction({
      name: 'logrotate.set',
      summary: 'Set a directive, in the file that has it or its block.',
      example: '/var/log/wtmp rotate 2',
      params: editParameters,
      async run({ key, value, setting, conf_file }, context) {
        await planEdit(key, value, setting, conf_file)?.apply(context);
        return true;
      },
    }),
  ];
}
