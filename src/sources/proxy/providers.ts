/** Apart from the gateway, since every command needs these as it starts, and `node:http` is slow to import. */
export const PROVIDERS = ['openai', 'anthropic', 'gemini'] as const;
export type Provider = (typeof PROVIDERS)[number];

interface ProviderSetup {
  /** The official SDK's variable, then any that other clients read before it. */
  variables: [official: string, ...others: string[]];
  defaultUrl: string;
  keyVariable: string;
}

export const SETUPS: Record<Provider, ProviderSetup> = {
  openai: {
    variables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    defaultUrl: 'https://api.openai.com/v1',
    keyVariable: 'OPENAI_API_KEY',
  },
  anthropic: {
    variables: ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_URL'],
    defaultUrl: 'https://api.anthropic.com',
    keyVariable: 'ANTHROPIC_API_KEY',
  },
  gemini: {
    variables: ['GOOGLE_GEMINI_BASE_URL'],
    defaultUrl: 'https://generativelanguage.googleapis.com',
    keyVariable: 'GEMINI_API_KEY',
  },
};
