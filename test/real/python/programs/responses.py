"""A tool loop on the openai SDK's Responses: whole answers first, and then streamed ones."""

import json

from openai import OpenAI

client = OpenAI()
city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
tools = [{"type": "function", "name": "get_weather", "description": "The weather now.", "parameters": city}]


def whole(items):
    return client.responses.create(model="smollm2", input=items, tools=tools)


def streamed(items):
    events = client.responses.create(model="smollm2", input=items, tools=tools, stream=True)
    return [event.response for event in events if event.type == "response.completed"][0]


def calls_in(answer):
    return [item for item in answer.output if item.type == "function_call"]


for ask in (whole, streamed):
    items = [{"role": "user", "content": f"Weather, please, {ask.__name__}."}]
    while calls := calls_in(answer := ask(items)):
        items += answer.output
        for call in calls:
            result = f"Sunny in {json.loads(call.arguments)['city']}."
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
            print(result)
    print(answer.output_text)
