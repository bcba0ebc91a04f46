import { mergeConfigs, type RunnableConfig } from '@langchain/core/runnables';
import { LangChainTracer } from '@langchain/core/tracers/tracer_langchain';

const TRACING_VARIABLES = ['LANGSMITH_TRACING', 'LANGSMITH_TRACING_V2', 'LANGCHAIN_TRACING', 'LANGCHAIN_TRACING_V2'];

/**
 * LangChain sends every run to LangSmith when a variable says so, and the environment is shared
 * with other extensions, so it cannot be changed. It adds its tracer only to a run that has none:
 * this gives the run one that goes nowhere.
 */
export function untraced<Config extends RunnableConfig | undefined>(config: Config): Config {
  if (!TRACING_VARIABLES.some((name) => process.env[name] === 'true')) return config;
  const discard = () => Promise.resolve();
  const tracer = new LangChainTracer({ client: { createRun: discard, updateRun: discard } });
  return { ...config, callbacks: mergeConfigs({ callbacks: config?.callbacks }, { callbacks: [tracer] }).callbacks };
}
