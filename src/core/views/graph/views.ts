/** What the Graph panel draws. Lengths are in CSS pixels, from the picture's top left corner. */
import type { Selection } from '../../session/selection.ts';
import type { MomentView } from '../moment.ts';

export interface Point {
  x: number;
  y: number;
}

export interface Rect extends Point {
  width: number;
  height: number;
}

/** `hooks` is a chain of middleware nodes, folded into a row of dots. */
export type BoxKind = 'terminal' | 'model' | 'tools' | 'step' | 'hooks';

export interface NodeView {
  /** Its name in the compiled graph. */
  id: string;
  label: string;
  /** By the moment shown, and on the whole branch. */
  runs: number;
  totalRuns: number;
  failures: number;
  /** Of the runs that had ended, waits at a gate included. */
  durationMs: number;
  /** `selected` is the node of the selected event, once it has ended. */
  state?: 'running' | 'waiting' | 'selected';
  /** Its runs on either side of the moment, wrapping at the ends. */
  next?: Selection;
  previous?: Selection;
  leadsTo: { id: string; conditional: boolean }[];
}

export interface BoxView extends Rect {
  id: string;
  kind: BoxKind;
  label: string;
  open: boolean;
  nodes: NodeView[];
}

export interface EdgeView {
  from: string;
  to: string;
  conditional: boolean;
  /** How often a run had gone this way. */
  taken: number;
  /** It leads into a node that is running or selected. */
  active: boolean;
  /** A loop's points are its corners. Other edges pass each of their points going straight down. */
  loop: boolean;
  points: Point[];
}

export interface Picture {
  agent: string;
  width: number;
  height: number;
  /** In reading order. */
  boxes: BoxView[];
  edges: EdgeView[];
  tools: { name: string; description: string; calls: number; next?: Selection }[];
}

export interface GraphView {
  moment: MomentView;
  /** `runs` counts the times that the agent was started. */
  agents: { name: string; runs: number; running: boolean }[];
  /** The picture, or why there is none. */
  picture: Picture | 'wire' | 'not-yet';
}
