import type { ComponentType } from 'preact';

/** The buttons at the right end of the header. */
export const headerButtons: ComponentType<{ sessionId: string }>[] = [];
