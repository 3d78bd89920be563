import { answerPasswordCheck } from '@muster/access';
import { ignoreDebuggerSignal } from '../program.ts';

ignoreDebuggerSignal();
answerPasswordCheck();
