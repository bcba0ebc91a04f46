/** Chapters 1 to 9: what each one's button promises, and its numbered steps. Each begins with what the last left on. */
import assert from 'node:assert/strict';
import type { Steps } from '../support/book-driver.ts';
import { ChatView } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { type Corner, onScreen } from '../support/on-screen.ts';
import { rowsOf, selectedRow, showTab } from '../support/panel-driver.ts';

const REQUEST = 'Rows of the request';
const PROMPT = /a short, illustrated review/;

/** The X-ray panel that is showing, as a reader sees it. `covered` is where a chapter's caption lies. */
export async function sightOf(editor, covered?: Corner) {
  const shows = (target) => onScreen(target, covered);
  const panel = await editor.webview('xray');
  const view = panel.getByRole('tabpanel');
  const row = (list, hasText) => rowsOf(panel, list).filter({ hasText });

  /** Turns the wheel over a list until it has drawn this row. */
  async function scrollTo(list, hasText, rows = 10) {
    await eventually(async () => {
      if ((await row(list, hasText).count()) > 0) return;
      await panel.getByRole('treegrid', { name: list }).evaluate((scroller, by) => scroller.scrollBy(0, by), rows * 22);
      assert.fail(`${list} has no row ${hasText}`);
    });
    await row(list, hasText).first().scrollIntoViewIfNeeded();
    return row(list, hasText).first();
  }

  return {
    editor,
    panel,
    view,
    row,
    scrollTo,
    shows,
    sees: (text) => shows(view.getByText(text)),
    seesTab: (name) => shows(panel.getByRole('tab', { name, exact: true, selected: true })),
    seesSelected: (list, text) => shows(selectedRow(panel, list, text)),
    click: async (name) => {
      const button = panel.getByRole('button', { name }).first();
      await shows(button);
      await button.click();
    },
  };
}

type Sight = Awaited<ReturnType<typeof sightOf>>;

interface Lesson {
  button: string;
  /** The tab, and the view in it. */
  place: string[];
  caption: RegExp;
  lands: (sight: Sight) => Promise<unknown>;
  steps: (sight: Sight) => Steps;
}

async function all(...deeds: (() => Promise<unknown>)[]) {
  for (const deed of deeds) await deed();
}

export const LESSONS: Record<string, Lesson> = {
  harnesses: {
    button: 'Show the Second Call',
    place: ['Context', 'What was sent'],
    caption: /Call 2 sends the conversation again/,
    lands: ({ sees }) => sees(/^Call 2$/),
    steps: ({ shows, panel, view, row, sees, click }) => [
      [/Under What was sent, find your prompt/, () => shows(row(REQUEST, PROMPT))],
      [
        /Open What changed.*last answer and the tools' results were added/,
        async () => {
          await showTab(panel, 'What changed');
          for (const text of [/added.*assistant/, /added.*result/])
            await shows(view.getByRole('row').filter({ hasText: text }));
        },
      ],
      [
        /Step on with the arrows.*hatched/,
        async () => {
          await click('Next call');
          await sees(/Since call 2:/);
          await shows(view.locator('.chart-band[data-cached="true"]'));
        },
      ],
    ],
  },

  files: {
    button: 'Show a File Change',
    place: ['Agent', 'Files'],
    caption: /just after the agent changed one/,
    lands: ({ seesSelected }) =>
      Promise.all([seesSelected('Files', '/review.md'), seesSelected('Events', 'edit_file')]),
    steps: ({ shows, row, scrollTo, click, seesSelected }) => [
      [
        /Look at the list: notes, papers and the draft/,
        () => Promise.all(['/notes/', '/papers/', '/review.md'].map((path) => shows(row('Files', path)))),
      ],
      [
        /Select an earlier row in Events. The later files disappear/,
        async () => {
          await (await scrollTo('Events', /^[\d.]+s\s*call 19/, -10)).click();
          await row('Files', '/review.md').waitFor({ state: 'detached' });
          await shows(row('Files', '/notes/'));
        },
      ],
      [
        /Press Show latest/,
        () =>
          all(
            () => click('Show latest'),
            () => seesSelected('Files', '/review.md'),
          ),
      ],
    ],
  },

  tools: {
    button: 'Show the Schemas',
    place: ['Context', 'What was sent'],
    caption: /The largest of this request’s \d+ schemas/,
    lands: ({ sees, seesSelected }) => Promise.all([sees(/^Call 1$/), seesSelected(REQUEST, 'write_todos')]),
    steps: ({ shows, panel, view, sees }) => [
      [/Read the text under that row/, () => shows(view.getByRole('group', { name: 'write_todos' }))],
      [
        /how many calls carried it, and what they paid/,
        async () => {
          await shows(selectedRow(panel, REQUEST, 'write_todos').getByText(/^\d+×$/));
          await shows(selectedRow(panel, REQUEST, 'write_todos').getByText(/^\$0\.\d+/));
        },
      ],
      [
        /In the Cost tab, open Findings/,
        () =>
          all(
            () => showTab(panel, 'Findings'),
            () => sees(/never (called|used)/),
          ),
      ],
    ],
  },

  plan: {
    button: 'Show a Write to the Plan',
    place: ['Agent', 'Plan'],
    caption: /This write replaced the whole list/,
    lands: ({ seesSelected }) => seesSelected('Events', 'write_todos'),
    steps: ({ shows, panel, view, sees }) => [
      [
        /See which steps this write added/,
        () => shows(view.locator('.plan-item', { hasText: 'Correct the claim about delegation' }).getByText('added')),
      ],
      [
        /Open the selected row in Events. Its arguments hold the whole list/,
        async () => {
          const items = await view.locator('.plan-item:not([data-status="dropped"]) .plan-content').allInnerTexts();
          await selectedRow(panel, 'Events', 'write_todos').click();
          const written = panel.getByRole('group', { name: 'Arguments' });
          await shows(written.getByText(items[0]));
          for (const item of items) await written.getByText(item).waitFor();
        },
      ],
      [
        /Choose other writes/,
        () =>
          all(
            () => view.locator('.plan-write').first().click(),
            () => sees(/after write 1 of/),
          ),
      ],
    ],
  },

  subagents: {
    button: 'Show a Subagent',
    place: ['Context', 'What was sent'],
    caption: /a subagent’s last request/,
    lands: ({ sees, seesSelected }) => Promise.all([sees('reader 1'), seesSelected('Events', 'reader 1')]),
    steps: ({ shows, panel, view, row, click }) => [
      [
        /Look for your prompt among the messages. It is not there/,
        async () => {
          await shows(row(REQUEST, /^user.*The question: what should a long-running agent keep/));
          assert.equal(await row(REQUEST, PROMPT).count(), 0);
        },
      ],
      [
        /Follow one to its end, which gives the tokens spent and returned/,
        () => shows(row('Events', /reader 1.*returned:.* → /)),
      ],
      [
        /Step on to the main agent's next call/,
        async () => {
          const title = view.locator('.context-title');
          while (/reader/.test(await title.innerText())) {
            const before = await title.innerText();
            await click('Next call');
            await eventually(async () => assert.notEqual(await title.innerText(), before));
          }
          await showTab(panel, 'What changed');
          const changed = view.getByRole('table', { name: 'Changed rows' }).locator('tbody tr');
          await shows(changed.filter({ hasText: /added.*result: task/ }));
          for (const text of await changed.allInnerTexts())
            assert.match(text, /^added\s+(reasoning|assistant|call|result)/);
        },
      ],
    ],
  },

  skills: {
    button: 'Show the Skills',
    place: ['Agent', 'Skills'],
    caption: /has just read one skill/,
    lands: ({ seesSelected }) => seesSelected('Events', 'literature-review'),
    steps: ({ editor, view, sees }) => [
      [
        /One skill is marked read. The others are only loaded/,
        async () => {
          await Promise.all([sees(/^read$/), sees(/^loaded$/)]);
          assert.equal(await view.getByText(/^read$/).count(), 1);
        },
      ],
      [/Compare each skill's listing with its whole file/, () => sees(/listed · .* in full/)],
      [
        /In a session of your own, run Agent X-ray: New Skill…. The skill is listed from the next turn/,
        async () => {
          const chat = await ChatView.open(editor);
          await chat.newSession();
          await editor.runCommand('New Skill…');
          await editor.answer('Its name', 'count-sheep');
          await editor.answer('What it does', 'Counts sheep. Use it at night.');
          await editor.page.locator('.view-lines', { hasText: 'count-sheep' }).waitFor();
          await chat.ask('Good night');
          await editor.runCommand('Open X-ray Panel');
          const own = await sightOf(editor);
          await own.shows(own.view.getByRole('listitem', { name: 'count-sheep' }).getByText(/^loaded$/));
        },
      ],
    ],
  },

  memory: {
    button: 'Show the Memory',
    place: ['Agent', 'Memory'],
    caption: /has just written to the store/,
    lands: ({ sees, seesSelected }) => Promise.all([sees('written here'), seesSelected('Events', 'preferences.md')]),
    steps: ({ shows, view, sees, click }) => [
      [
        /The note stands in long-term memory/,
        () => shows(view.getByRole('region', { name: 'Long-term memory' }).getByText(/baseline/)),
      ],
      [
        /Press Show latest.*in the prompt/,
        async () => {
          assert.equal(await view.getByText('in the prompt', { exact: true }).count(), 0);
          await click('Show latest');
          await sees(/^in the prompt$/);
        },
      ],
    ],
  },

  middleware: {
    button: 'Show the Graph',
    place: ['Agent', 'Graph'],
    caption: /The ring marks a hook/,
    lands: ({ shows, view, seesSelected }) =>
      Promise.all([shows(view.locator('.graph-dot[data-state]')), seesSelected('Events', 'before_model')]),
    steps: ({ shows, panel, view, row }) => [
      [
        /Find the loop between the model and the tools/,
        () => Promise.all(['model', 'tool'].map((kind) => shows(view.locator(`.graph-card[data-kind="${kind}"]`)))),
      ],
      [
        /Click a row of dots to list its middleware/,
        async () => {
          await view.locator('.graph-hooks[data-state] .graph-fold').click();
          await shows(view.locator('.graph-member[data-state]'));
        },
      ],
      [
        /Go to Context.*What was sent.*rows are named after the layers/,
        async () => {
          for (const tab of ['Context', 'What was sent']) await showTab(panel, tab);
          for (const layer of [/^plan/, /^skills/, /^memory/]) await shows(row(REQUEST, layer));
        },
      ],
    ],
  },

  gates: {
    button: 'Show a Gate',
    place: ['Agent', 'Jobs'],
    caption: /waited at a gate/,
    lands: ({ seesSelected }) => seesSelected('Jobs', 'propose_outline'),
    steps: ({ shows, editor, row, seesSelected }) => [
      [
        /That call says how it was decided. Most of the others are simply allowed/,
        () => Promise.all([seesSelected('Jobs', /approved/), shows(row('Jobs', 'allowed'))]),
      ],
      [
        /In Events, the gate's rows show the question and who answered it/,
        () =>
          Promise.all(
            [/may propose_outline run\?/, /approved.*propose_outline.*(you|editor)/i].map((text) =>
              shows(row('Events', text)),
            ),
          ),
      ],
      [
        /To decide a gate yourself, run Agent X-ray: Play the Demo/,
        async () => {
          await editor.runCommand('Agent X-ray: Play the Demo');
          const chat = await ChatView.open(editor);
          await onScreen(chat.button('Approve'));
          await chat.press('Approve');
          await chat.body.getByText('Run propose_outline?').waitFor({ state: 'detached' });
          await chat.press('Stop');
          await editor.sideBarRow(/stopped · scripted/).waitFor();
        },
      ],
    ],
  },
};
