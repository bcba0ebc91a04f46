/** The settings that a webview follows. It asks with `view.preferences`, and is told of changes under the same name. */

export const THEMES = ['editor', 'midnight', 'rainy', 'cloudy', 'sunny'] as const;
export type Theme = (typeof THEMES)[number];

export interface Preferences {
  theme: Theme;
  tutorUsesModel: boolean;
}
