import type { ComponentType } from 'preact';
import { BookButton } from './book-button.tsx';

/** The buttons at the right end of the header. */
export const headerButtons: ComponentType<{ sessionId: string }>[] = [BookButton];
