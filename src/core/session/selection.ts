/** What the user picked. With none, the panels follow the live run. */
export interface Selection {
  /** An event's sequence number. A call is selected by that of its request. */
  seq: number;
  /** The key of a row of that call's context. */
  row?: string;
}
