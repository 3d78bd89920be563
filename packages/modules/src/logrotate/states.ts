import { lookThrough } from '@muster/host';
import { defineState, planSteps, type State } from '@muster/runtime';
import { blocked } from '@muster/states';
import { str, t } from '@muster/values';
import { editParameters, planEdit } from './edit.ts';

export function logrotateStates(): State[] {
  return [
    defineState({
      name: 'logrotate.set',
      summary: "Make sure that a directive of logrotate has a value, for all logs or in one log's block.",
      params: { name: t.text, ...editParameters },
      plan({ key, value, setting, conf_file }) {
        if (!lookThrough(conf_file)) return blocked(`There is no file ${conf_file}`);
        const edit = planEdit(key, value, setting, conf_file);
        const subject = setting === undefined ? key : `${str(value)} of ${key}`;
        const plan = planSteps(subject, [
          edit && { verb: 'set', changes: { old: edit.old, new: edit.new }, apply: edit.apply },
        ]);
        return edit?.others.length
          ? { ...plan, warnings: [`The block is also that of ${edit.others.join(', ')}`] }
          : plan;
      },
    }),
  ];
}
