"""The same streamed chat completion twice: as the openai SDK sends it by default, and then asking for its usage."""

from openai import OpenAI

for options in ({}, {"stream_options": {"include_usage": True}}):
    messages = [{"role": "user", "content": "Hello."}]
    chunks = OpenAI().chat.completions.create(model="smollm2", messages=messages, stream=True, **options)
    print("".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices))
