import { answerPasswordCheck } from '@muster/api';
import { ignoreDebuggerSignal } from '../program.ts';

ignoreDebuggerSignal();
answerPasswordCheck();
