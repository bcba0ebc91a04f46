"""A tool loop on the openai SDK's Chat Completions: whole answers first, and then streamed ones."""

import json

from openai import OpenAI

client = OpenAI()
city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
tools = [{"type": "function", "function": {"name": "get_weather", "description": "The weather now.", "parameters": city}}]


def whole(messages):
    return client.chat.completions.create(model="smollm2", messages=messages, tools=tools)


def streamed(messages):
    usage = {"include_usage": True}
    with client.chat.completions.stream(model="smollm2", messages=messages, tools=tools, stream_options=usage) as stream:
        return stream.get_final_completion()


for ask in (whole, streamed):
    messages = [{"role": "user", "content": f"Weather, please, {ask.__name__}."}]
    while (answer := ask(messages).choices[0].message).tool_calls:
        messages.append(answer)
        for call in answer.tool_calls:
            result = f"Sunny in {json.loads(call.function.arguments)['city']}."
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
            print(result)
    print(answer.content)
