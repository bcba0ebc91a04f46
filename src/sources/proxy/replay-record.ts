/** Answers a program's request from a recording, and writes that into the log of the new run. */
import { chunkBytes } from '../../core/log/chunks.ts';
import type { LogWriter } from '../../core/log/events.ts';
import type { WireRequest } from '../../core/log/exchange.ts';
import { ExchangeRecorder } from '../http/exchange-recorder.ts';
import { type Intercepted, observeReply } from './intercept.ts';
import { type Pace, replyFrom } from './replay-fetch.ts';
import type { Match } from './replay-matcher.ts';

/** What came before `/v1` in the recorded URL was the recorder's own base URL, which may have had no `/v1`. */
export function requestToMatch({ request, route }: Intercepted): WireRequest {
  return route ? { ...request, url: route.path.replace(/^\/v1(?=\/)/, '') } : request;
}

/** A call that was edited keeps both of its versions, since its answer was to the edited one. */
export function recordReplay(log: LogWriter, { request, left }: Intercepted, match: Match, pace: Pace) {
  const { sentBody, givenAnswer, response, chunks, end, readBlob } = match;
  // The recorded URL names the provider whose answer this is.
  const recorder = new ExchangeRecorder(log, { replayed: true }, Date.now, { ...request, url: match.request.url });
  if (sentBody) recorder.edit('request', readBlob(sentBody.hash));
  const reply = replyFrom(match, pace, left);
  if (!givenAnswer) return observeReply(reply, recorder, left);

  if (response) recorder.response(response.status, response.headers);
  for (const chunk of chunks) recorder.chunk(chunkBytes(chunk));
  recorder.end(end?.outcome ?? 'complete', end?.error);
  recorder.edit('answer', readBlob(givenAnswer.body.hash), { headers: givenAnswer.headers });
  return { reply, ended: Promise.resolve() };
}
