import type { ComponentType } from 'preact';

export interface PanelProps {
  sessionId: string;
  /** Events are arriving, so a list keeps to its end. */
  live: boolean;
}

/** One tab of the X-ray panel. Its component fills a flex column, and scrolls by itself. */
export interface PanelTab {
  /** The value of `Focus.tab` that shows it. */
  id: string;
  title: string;
  /** A codicon. */
  icon: string;
  /** Lowest first. */
  order: number;
  component: ComponentType<PanelProps>;
}
