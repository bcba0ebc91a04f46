// An agent that orders lunch. It has a fault, which chapter 11 finds. Nothing here knows of the X-ray.
const SYSTEM = 'You choose lunch for a team.';
const PROMPTS = ['Mina is allergic to peanuts.', 'What is on the menu?', 'Choose a dish for Mina.'];
const TURNS_KEPT = 2;

const tools = [{ type: 'function', function: { name: 'read_menu', description: 'Gives today’s dishes.' } }];

function readMenu() {
  console.log('  (read_menu runs)');
  return 'satay noodles (peanuts, wheat); tomato soup (cream); green salad (mustard)';
}

async function ask(turns) {
  // To save tokens, only the latest turns are sent.
  const messages = [{ role: 'system', content: SYSTEM }, ...turns.slice(-TURNS_KEPT).flat()];
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'scripted-model', messages, tools }),
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()).choices[0].message;
}

const turns = [];
for (const prompt of PROMPTS) {
  console.log(`You:   ${prompt}`);
  const turn = [{ role: 'user', content: prompt }];
  turns.push(turn);
  for (;;) {
    const answer = await ask(turns);
    turn.push(answer);
    if (!answer.tool_calls?.length) break;
    for (const { id } of answer.tool_calls) turn.push({ role: 'tool', tool_call_id: id, content: readMenu() });
  }
  console.log(`Agent: ${turn.at(-1).content}`);
}
