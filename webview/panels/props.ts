export interface PanelProps {
  sessionId: string;
  /** Events are arriving, so a list keeps to its end. */
  live: boolean;
}
