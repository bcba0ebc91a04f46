/** A session's browser as clients see it: its settings, what a viewer is shown, and what a viewer may do. */
import { z } from 'zod';

const location = z.string().max(4096);
/** The CLI matches host names alone, so a port, a scheme or a bare `*` would quietly match nothing. */
const domain = z
  .string()
  .regex(/^(\*\.)?[\w-]+(\.[\w-]+)*$/, 'is not a host name such as example.com or *.example.com');

export const browserSettings = z.strictObject({
  allowedDomains: z.array(domain).max(500),
  chromePath: location,
  chromeProfile: location,
  executable: location.min(1),
  headed: z.boolean(),
  maxOutputBytes: z.int().min(1024).max(1_000_000),
  streamMaxFps: z.int().min(1).max(60),
  streamMaxHeight: z.int().min(200).max(4320),
  streamMaxWidth: z.int().min(200).max(7680),
  streamQuality: z.int().min(1).max(100),
  timeoutMs: z.int().min(1000).max(600_000),
});
export type BrowserSettings = z.infer<typeof browserSettings>;

export const BUILT_IN_BROWSER_SETTINGS: BrowserSettings = {
  allowedDomains: [],
  chromePath: '',
  chromeProfile: '',
  executable: 'agent-browser',
  headed: false,
  maxOutputBytes: 32_768,
  streamMaxFps: 8,
  streamMaxHeight: 800,
  streamMaxWidth: 1280,
  streamQuality: 60,
  timeoutMs: 60_000,
};

/** Alt is 1, Control 2, Meta 4 and Shift 8. */
const modifiers = z.int().min(0).max(15).default(0);
/** In the frame's own units, from its top left corner. */
const point = { x: z.number(), y: z.number(), modifiers };

export const browserInput = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.enum(['down', 'up', 'move']),
    ...point,
    button: z.enum(['none', 'left', 'middle', 'right']),
    clicks: z.int().min(0).max(100).default(1),
  }),
  z.strictObject({ type: z.literal('wheel'), ...point, deltaX: z.number(), deltaY: z.number() }),
  z.strictObject({
    type: z.enum(['keyDown', 'keyUp']),
    key: z.string().max(40),
    code: z.string().max(40),
    keyCode: z.int().min(0).max(255),
    modifiers,
  }),
  z.strictObject({ type: z.literal('text'), text: z.string().max(1_000_000) }),
]);
export type BrowserInput = z.output<typeof browserInput>;

const pageSize = z.enum(['desktop', 'laptop', 'phone']);
export type PageSize = z.output<typeof pageSize>;

export const browserControl = z.discriminatedUnion('type', [
  z.strictObject({ type: z.enum(['back', 'forward', 'reload']) }),
  z.strictObject({ type: z.literal('open'), url: z.string().min(1).max(8192) }),
  z.strictObject({ type: z.literal('resize'), size: pageSize }),
  z.strictObject({ type: z.literal('dialog'), accept: z.boolean(), text: z.string().max(10_000).optional() }),
  /** Answers a page's `list`, or with no position puts it away. */
  z.strictObject({ type: z.literal('choose'), position: z.int().min(0).optional() }),
  z.strictObject({ type: z.enum(['showTab', 'closeTab']), id: z.string().regex(/^t\d+$/) }),
]);
export type BrowserControl = z.output<typeof browserControl>;

export interface PageDialog {
  type: string;
  message: string;
  /** The answer that a prompt suggests. */
  defaultPrompt?: string;
}

export interface PageOption {
  label: string;
  isSelected: boolean;
  isDisabled: boolean;
}

export interface PageList {
  /** Such as `select "Plan"`. */
  label: string;
  options: PageOption[];
}

export interface PageTab {
  id: string;
  title: string;
  isActive: boolean;
}

export interface PageView {
  url: string;
  title: string;
  canGoBack: boolean;
  canGoForward: boolean;
  dialog?: PageDialog;
  /** The options of the `<select>` that the user has clicked, which Chrome would draw outside the picture. */
  list?: PageList;
  /** Left out while there is only one. */
  tabs?: PageTab[];
}

export interface BrowserFrame {
  id: string;
  /** A JPEG in base64, which may be smaller than the viewport that it shows. */
  jpeg: string;
  width: number;
  height: number;
}

export const browserView = z.object({
  /** Changes whenever anything else here does. */
  version: z.string(),
  phase: z.enum(['none', 'starting', 'open', 'closed', 'failed']),
  /** Why it failed, or why its stream is being tried again. */
  problem: z.string().optional(),
  page: z.custom<PageView>().optional(),
  size: pageSize.optional(),
  /** Left out where the viewer already has the latest. */
  frame: z.custom<BrowserFrame>().optional(),
});
export type BrowserView = z.output<typeof browserView>;

export const browserStatus = z.object({
  /** `missing` is no fault: the agent then has no browser tools. */
  verdict: z.enum(['works', 'missing', 'broken']),
  lines: z.array(z.string()),
  /** Reaches this session's browser from a shell, while it is open. */
  shellCommand: z.string().optional(),
});
export type BrowserStatus = z.output<typeof browserStatus>;
