"""Stock deepagents: the main agent gives a task to a subagent, which calls a tool."""

from deepagents import create_deep_agent


def get_weather(city: str) -> str:
    """The weather now."""
    print(result := f"Sunny in {city}.")
    return result


forecaster = {
    "name": "forecaster",
    "description": "Knows the weather.",
    "system_prompt": "You report the weather.",
    "tools": [get_weather],
}
agent = create_deep_agent(model="openai:smollm2", subagents=[forecaster])

state = agent.invoke({"messages": [{"role": "user", "content": "Delegate the forecast."}]})
print(state["messages"][-1].text)
