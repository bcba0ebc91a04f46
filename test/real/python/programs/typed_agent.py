"""pydantic-ai: a run with a tool, and then a streamed run that goes on from it."""

from pydantic_ai import Agent

agent = Agent("openai-chat:smollm2", instructions="You report the weather.")


@agent.tool_plain
def get_weather(city: str) -> str:
    """The weather now."""
    print(result := f"Sunny in {city}.")
    return result


first = agent.run_sync("Weather, please.")
print(first.output)
print(agent.run_stream_sync("Thank you.", message_history=first.all_messages()).get_output())
