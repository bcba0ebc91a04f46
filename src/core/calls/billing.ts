/** What a response says about its own bill. */

export interface Usage {
  /** All input, cache reads and writes included. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** All output, reasoning included. */
  output: number;
  reasoning: number;
}

export interface Billing {
  usage: Usage | null;
  /** The usage has no cached count, as from Ollama, so its `cacheRead` of 0 stands for unknown. */
  cacheUnstated?: boolean;
  /** The part of `usage.cacheWrite` that was written for an hour. */
  cacheWriteLongTokens?: number;
  /** The provider ran tools of its own, whose input is billed but not in the request. */
  ranHostedTools?: boolean;
  /** Passes that another model made within this call. They are billed at its prices and are not in `usage`. */
  advisors?: { model: string; usage: Usage }[];
  /** Such as `flex` or `priority`, which have their own prices. */
  serviceTier?: string;
  /** What the server itself says that the call cost, fees included. */
  statedUsd?: number;
  /** The input of the last pass, where `usage.input` is a sum over several. */
  lastPassInput?: number;
}
