"""The OpenAI Agents SDK: one agent hands the conversation to another, which calls a tool."""

from agents import Agent, Runner, function_tool


@function_tool
def get_weather(city: str) -> str:
    """The weather now."""
    print(result := f"Sunny in {city}.")
    return result


forecaster = Agent(name="forecaster", model="smollm2", instructions="You report the weather.", tools=[get_weather])
desk = Agent(name="desk", model="smollm2", instructions="You pass questions on.", handoffs=[forecaster])

run = Runner.run_sync(desk, "Hand me to someone who knows the weather.")
print(f"{run.last_agent.name}: {run.final_output}")
run = Runner.run_sync(run.last_agent, [*run.to_input_list(), {"role": "user", "content": "Weather, please."}])
print(f"{run.last_agent.name}: {run.final_output}")
