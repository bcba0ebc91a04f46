"""A tool loop on the anthropic SDK: whole answers first, and then streamed ones."""

from anthropic import Anthropic

client = Anthropic()
city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
tools = [{"name": "get_weather", "description": "The weather now.", "input_schema": city}]
settings = {"model": "smollm2", "max_tokens": 100, "system": "You report the weather.", "tools": tools}


def whole(messages):
    return client.messages.create(messages=messages, **settings)


def streamed(messages):
    with client.messages.stream(messages=messages, **settings) as stream:
        return stream.get_final_message()


def calls_in(answer):
    return [block for block in answer.content if block.type == "tool_use"]


for ask in (whole, streamed):
    messages = [{"role": "user", "content": f"Weather, please, {ask.__name__}."}]
    while calls := calls_in(answer := ask(messages)):
        results = [{"type": "tool_result", "tool_use_id": c.id, "content": f"Sunny in {c.input['city']}."} for c in calls]
        messages += [{"role": "assistant", "content": answer.content}, {"role": "user", "content": results}]
        print(*(result["content"] for result in results))
    print(answer.content[0].text)
