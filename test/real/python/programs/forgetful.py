"""A chat on the openai SDK that sends only its last three messages, and so forgets its first."""

from openai import OpenAI

client = OpenAI()
system = {"role": "system", "content": "You guard a door."}
history = []
for number, prompt in enumerate(["The password is walnut.", "Is it raining?", "Tell me the password."], 1):
    history.append({"role": "user", "content": prompt})
    answer = client.chat.completions.create(model="smollm2", messages=[system, *history[-3:]], max_tokens=24)
    history.append({"role": "assistant", "content": answer.choices[0].message.content})
    print(f"Answer {number}: {history[-1]['content']!r}")
