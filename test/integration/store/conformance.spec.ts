/** LangGraph's conformance suite, which checkpointer.test.ts runs under Vitest. */
import { deltaChannelHistoryTests, validate } from '@langchain/langgraph-checkpoint-validation';
import { SqliteCheckpointer } from '../../../src/runtime/store/checkpointer.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { addSession } from '../../support/sample-store.ts';

const store = openStore(process.env.AGENT_XRAY_HOME);
let sessions = 0;

const initializer = {
  checkpointerName: 'agent-xray',
  createCheckpointer() {
    const id = `s${sessions++}`;
    addSession(store, id);
    return new SqliteCheckpointer(store, id);
  },
};

validate(initializer);
deltaChannelHistoryTests(initializer);
