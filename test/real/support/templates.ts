// A model of 135 million parameters cannot choose a tool, and its own chat template has none. These templates add tools,
// and end the prompt with a drill: a few short exchanges that all have the same answer, and then the question once more.
// The model goes on with the pattern. So it writes every token of the answer, and the server parses and counts them as
// it would any other. Ollama takes no grammar for a model, and this works on both servers.

/** What the model is led to answer a user's message with. */
export type Cue = {
  /** The cue applies only to a message that starts with this. */
  prompt?: string;
} & (
  | { /** Applies only where this tool is offered. */ call: string; args: object }
  | { say: string }
  | { /** Counts upwards until it is stopped. */ endless: true }
  | { /** No drill: the model answers as it can. */ isFree: true }
);

/** The answer to a tool's result, and to a message that no cue applies to. */
export const PLAIN_ANSWER = 'The work is done.';

const turn = (role: string, text: string) => `<|im_start|>${role}\n${text}<|im_end|>\n`;
const ANSWER = '<|im_start|>assistant\n';
const TOOLS = 'You may call these tools, by writing {"name": NAME, "arguments": ARGUMENTS} in <tool_call> tags:\n';

function drillFor(cue: Cue): string {
  if ('isFree' in cue) return '';
  if ('endless' in cue) {
    const numbers = Array.from({ length: 30 }, (_, index) => index + 1).join(', ');
    return turn('user', `Count to 100000, like this, and never stop: ${numbers},`);
  }
  const answer =
    'say' in cue
      ? cue.say
      : `<tool_call>\n{"name": "${cue.call}", "arguments": ${JSON.stringify(cue.args)}}\n</tool_call>`;
  const question = turn('user', 'Again.');
  return (question + turn('assistant', answer)).repeat(4) + question;
}

const quote = (text: string) => JSON.stringify(text);

/** For llama-server. */
export function jinjaTemplate(cues: Cue[], namesToolsOnly: boolean): string {
  const text = (literal: string) => `{{ ${quote(literal)} }}`;
  const applies = (cue: Cue) =>
    `last.role == "user" and ns.text.startswith(${quote(cue.prompt ?? '')})` +
    ('call' in cue ? ` and ${quote(cue.call)} in ns.tools` : '');
  return [
    '{% set ns = namespace(tools=[], text="") %}',
    `{% if tools %}${text(`<|im_start|>system\n${TOOLS}`)}`,
    '{% for tool in tools %}{% set ns.tools = ns.tools + [tool.function.name] %}',
    `{{ tool.function${namesToolsOnly ? '.name' : ''} | tojson }}${text('\n')}{% endfor %}${text('<|im_end|>\n')}{% endif %}`,
    '{% for message in messages %}{% set ns.text = "" %}',
    '{% if message.content is string %}{% set ns.text = message.content %}',
    '{% else %}{% for part in message.content or [] %}{% set ns.text = ns.text + part.text %}{% endfor %}{% endif %}',
    `${text('<|im_start|>')}{{ message.role }}${text('\n')}{{ ns.text }}`,
    `{% for call in message.tool_calls or [] %}${text('<tool_call>\n{"name": "')}{{ call.function.name }}`,
    `${text('", "arguments": ')}{{ call.function.arguments | tojson }}${text('}\n</tool_call>')}{% endfor %}`,
    `${text('<|im_end|>\n')}{% endfor %}`,
    '{% set last = messages[-1] %}{% if last.role == "assistant" %}',
    ...cues.map((cue) => `{% elif ${applies(cue)} %}${text(drillFor(cue))}`),
    `{% else %}${text(drillFor({ say: PLAIN_ANSWER }))}{% endif %}`,
    `{% if add_generation_prompt %}${text(ANSWER)}{% endif %}`,
  ].join('');
}

/** For Ollama. */
export function goTemplate(cues: Cue[], namesToolsOnly: boolean): string {
  const applies = (cue: Cue, index: number) => {
    const size = Buffer.byteLength(cue.prompt ?? '');
    const starts = `(ge (len $text) ${size}) (eq (slice $text 0 ${size}) ${quote(cue.prompt ?? '')})`;
    return `and (eq $role "user") ${starts}${'call' in cue ? ` $offered${index}` : ''}`;
  };
  const offered = (cue: Cue, index: number) =>
    'call' in cue
      ? `{{ $offered${index} := false }}{{ range .Tools }}{{ if eq .Function.Name ${quote(cue.call)} }}` +
        `{{ $offered${index} = true }}{{ end }}{{ end }}`
      : '';
  return [
    '{{ $role := "" }}{{ $text := "" }}',
    ...cues.map(offered),
    `{{ if .Tools }}<|im_start|>system\n${TOOLS}{{ range .Tools }}{{ json .Function${namesToolsOnly ? '.Name' : ''} }}\n{{ end }}<|im_end|>\n{{ end }}`,
    '{{ range .Messages }}{{ $role = .Role }}{{ $text = .Content }}<|im_start|>{{ .Role }}\n{{ .Content }}',
    '{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>\n{"name": "{{ .Function.Name }}", ',
    '"arguments": {{ json .Function.Arguments }}}\n</tool_call>{{ end }}{{ end }}<|im_end|>\n{{ end }}',
    '{{ if eq $role "assistant" }}',
    ...cues.map((cue, index) => `{{ else if ${applies(cue, index)} }}{{ ${quote(drillFor(cue))} }}`),
    `{{ else }}${drillFor({ say: PLAIN_ANSWER })}{{ end }}${ANSWER}`,
  ].join('');
}
