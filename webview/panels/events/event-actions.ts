import type { ComponentType } from 'preact';
import type { EventRow } from '../../../src/xray/timeline/views.ts';

/** The buttons in the toolbar of every opened event. */
export const eventActions: ComponentType<{ sessionId: string; row: EventRow }>[] = [];
