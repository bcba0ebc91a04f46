/** The start screen: four ways in, and under them the latest sessions. It reads nothing but our own store. */
import './welcome.css';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { SessionRecord } from '../../src/core/protocol/queries.ts';
import { runCommand, useQuery } from '../bridge/index.ts';
import { Icon, IconButton, LinkButton, Note, useAction } from '../ui/index.ts';

const LATEST_SESSIONS = 4;

const OWN_AGENT_WAYS = [
  {
    title: 'Run it in an X-ray Terminal',
    text: 'Start here. It suits any program that takes its base URL from the environment.',
    command: ['openTerminal'],
  },
  {
    title: 'Run it in a transparent terminal',
    text: 'Use this if the endpoint is written in the code or in a .env file.',
    command: ['openTransparentTerminal'],
  },
  {
    title: 'Listen for it',
    text: 'A server or a notebook gets fixed local URLs to send its calls or traces to.',
    command: ['startListening'],
  },
  {
    title: 'Debug it',
    text: 'Pick the file that starts it. You can then stop at a call, change it and go on.',
    command: ['debugAgent', 'pick'],
  },
] as const;

type Run = (name: string, ...args: unknown[]) => void;

export function Welcome() {
  const action = useAction();
  const [running, setRunning] = useState<string>();
  const [showsWays, setShowsWays] = useState(false);
  const run: Run = (name, ...args) =>
    action.run(() => {
      setRunning(name);
      return runCommand(`agentXray.${name}`, ...args);
    });
  const runs = (name: string, ...args: unknown[]) => ({
    isBusy: action.busy && running === name,
    onClick: () => run(name, ...args),
  });

  return (
    <div class="start">
      <div class="start-column">
        <header class="stack">
          <div class="start-mark" aria-hidden="true">
            {['system', 'schema', 'user', 'model', 'tool'].map((kind) => (
              <span key={kind} data-kind={kind} />
            ))}
          </div>
          <h1>Agent X-ray</h1>
          <p>See what an AI agent sends to its model, what that costs, and what it forgets.</p>
        </header>
        <div class="start-ways">
          <Way
            icon="play"
            kind="model"
            title="Play the demo"
            needs="Scripted. No key, no network."
            {...runs('playDemo')}
          >
            An agent reviews three papers while you watch each call. It stops twice for your approval.
          </Way>
          <Way
            icon="book"
            kind="system"
            title="Read the book"
            needs="No key until you build your own."
            {...runs('openBook', 'start')}
          >
            Short, illustrated chapters explain how agents work, and show each idea in the demo’s run.
          </Way>
          <Way
            icon="terminal"
            kind="tool"
            title="X-ray your own agent"
            needs="Its code and its key stay as they are."
            isOpen={showsWays}
            onClick={() => setShowsWays(!showsWays)}
          >
            Run your program as usual, in any language, and watch its model calls arrive here.
          </Way>
          {showsWays && (
            <div class="start-own" role="group" aria-label="Ways to X-ray your own agent">
              {OWN_AGENT_WAYS.map(({ title, text, command: [name, ...args] }) => (
                <OwnWay key={name} title={title} text={text} {...runs(name, ...args)} />
              ))}
            </div>
          )}
          <Way
            icon="graph"
            kind="subagent"
            title="Read your coding agent’s logs"
            needs="No folder is read until you allow it."
            {...runs('openSpend')}
          >
            See what Claude Code, Codex, Gemini CLI or pi spent, by day, by project and call by call.
          </Way>
        </div>
        <div role="alert">{action.error && <Note tone="error">That did not work. {action.error}</Note>}</div>
        <div class="start-more">
          <IconButton
            icon="folder-opened"
            label="Open a recording, a HAR file, a cassette, a trace or a log"
            onClick={() => run('openRecording')}
          >
            Open a recording
          </IconButton>
          <IconButton
            icon="plug"
            label="Give the built-in agent a model of OpenAI, Anthropic or a local server"
            onClick={() => run('connect')}
          >
            Connect a model
          </IconButton>
        </div>
        <Latest run={run} />
      </div>
    </div>
  );
}

interface Pressable {
  title: string;
  isBusy?: boolean;
  onClick: () => void;
}

function Way(
  props: Pressable & { icon: string; kind: string; needs: string; isOpen?: boolean; children: ComponentChildren },
) {
  const { icon, kind, title, needs, isBusy, isOpen, onClick, children } = props;
  return (
    <button
      type="button"
      class="start-way"
      data-kind={kind}
      aria-label={title}
      aria-describedby={`about-${icon}`}
      aria-expanded={isOpen}
      aria-busy={isBusy}
      onClick={onClick}
    >
      <Icon name={isBusy ? 'loading' : icon} spin={isBusy} />
      <span class="strong">{title}</span>
      <Icon name={isOpen === undefined ? 'arrow-right' : isOpen ? 'chevron-up' : 'chevron-down'} />
      <span id={`about-${icon}`} class="start-about">
        <span>{children}</span> <span class="muted">{needs}</span>
      </span>
    </button>
  );
}

function OwnWay({ title, text, isBusy, onClick }: Pressable & { text: string }) {
  return (
    <button type="button" class="hoverable" aria-busy={isBusy} onClick={onClick}>
      <span class="start-link">
        {title} {isBusy && <Icon name="loading" spin />}
      </span>
      <span class="muted">{text}</span>
    </button>
  );
}

function Latest({ run }: { run: Run }) {
  const { value = [], error, retry } = useQuery('sessions.list', {});
  if (error !== undefined) {
    return (
      <Note tone="error">
        Your sessions could not be listed. {error} <LinkButton onClick={retry}>Try again</LinkButton>
      </Note>
    );
  }
  if (value.length === 0) return null;
  const latest = value.toSorted((a, b) => b.updatedAt - a.updatedAt).slice(0, LATEST_SESSIONS);
  return (
    <section class="start-latest" aria-label="Latest sessions">
      <h2 class="caption">Latest sessions</h2>
      {latest.map((record) => (
        <button
          key={record.id}
          type="button"
          class="row hoverable"
          onClick={() => run('openPanel', { sessionId: record.id, tab: 'overview' })}
        >
          <span class="start-link clip">{record.title}</span>
          <span class="spacer" />
          <span class="muted number">{describe(record)}</span>
        </button>
      ))}
    </section>
  );
}

function describe({ scripted, updatedAt }: SessionRecord): string {
  const date = new Date(updatedAt);
  const isToday = date.toDateString() === new Date().toDateString();
  const when = date.toLocaleString(undefined, isToday ? { timeStyle: 'short' } : { dateStyle: 'medium' });
  return scripted ? `scripted · ${when}` : when;
}
