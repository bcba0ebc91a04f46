/** What a run's time is spent on. `model` is a call whose first token was not timed, and so cannot be split. */
export const TIME_KINDS = ['waiting', 'streaming', 'model', 'tools', 'approvals', 'other'] as const;
export type TimeKind = (typeof TIME_KINDS)[number];

export const TIME_TITLES: Record<TimeKind, string> = {
  waiting: 'Waiting',
  streaming: 'Streaming',
  model: 'Model',
  tools: 'Tools',
  approvals: 'Approvals',
  other: 'Other',
};

export const TIME_MEANINGS: Record<TimeKind, string> = {
  waiting: 'From a request to the first token of its answer',
  streaming: 'From the first token of an answer to its end',
  model: 'A whole model call, where the time of its first token is not known',
  tools: 'Tools at work',
  approvals: 'Waiting for a person to approve or answer',
  other: 'The agent’s own work between calls, and its waits before a retry',
};

export const INFERRED_TIME =
  'Some times are inferred from the gaps between messages, so a tool’s time may include a wait for approval.';
