/** Puts an answer that a person wrote or changed into the bytes that a client of its API expects. */
import type { HeaderList } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import type { CallRequest, CallResponse } from '../call.ts';

/** A tool call whose id is empty is given one, where its API has ids. */
export type WrittenAnswer = Pick<CallResponse, 'text' | 'toolCalls'>;

export interface AnswerBytes {
  headers: HeaderList;
  body: Uint8Array;
}

/** The call that is answered. `original` is what the provider gave for it with status 200, decompressed. */
export interface Answered {
  url: string;
  request: CallRequest;
  original?: AnswerBytes | undefined;
}

export type AnswerWriter = (answer: WrittenAnswer, call: Answered) => AnswerBytes;

const WRITERS: Record<string, AnswerWriter> = {};

export function canWriteAnswer({ request }: Answered): boolean {
  return Object.hasOwn(WRITERS, request.api);
}

/** Streamed if the request asked for that. Throws a `UserError` for an answer that its API cannot carry. */
export function writeAnswer(answer: WrittenAnswer, call: Answered): AnswerBytes {
  const write = canWriteAnswer(call) ? WRITERS[call.request.api] : undefined;
  if (!write) throw new UserError('invalid', `An answer of ${call.request.api} cannot be edited.`);
  return write(answer, call);
}
