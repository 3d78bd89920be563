export { answerPasswordCheck } from './auth/checker/answer.ts';
export { type Api, startApi } from './server.ts';
