"""Graphs as LangGraph's own guides write them. They know nothing of the X-ray."""

from typing import TypedDict

from deepagents import create_deep_agent
from deepagents.backends import StateBackend
from deepagents.middleware.summarization import SummarizationMiddleware
from langchain_core.messages import AIMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

model = ChatOpenAI(model="smollm2", max_retries=0, stream_usage=True)


class Motto(MessagesState):
    draft: str
    verdict: object


def write(state: Motto):
    answer = model.invoke([SystemMessage("You write mottoes."), *state["messages"]])
    return {"messages": [answer], "draft": answer.text}


def trim(state: Motto):
    return {"draft": state["draft"].strip()}


def review(state: Motto):
    return {"verdict": interrupt({"question": "Publish this?", "draft": state["draft"]})}


def publish(state: Motto):
    return {"messages": [AIMessage(f"The verdict was {state['verdict']!r}")]}


writing = StateGraph(Motto).add_sequence([write, trim]).add_edge(START, "write").compile()
motto = StateGraph(Motto).add_sequence([("writing", writing), review, publish]).add_edge(START, "writing").compile()


class Joke(TypedDict):
    topic: str
    joke: str


def tell(state: Joke):
    return {"joke": model.invoke(f"Tell a joke about {state['topic']}").text}


joke = StateGraph(Joke).add_node(tell).add_edge(START, "tell").compile()


class Count(TypedDict):
    count: int


def double(state: Count):
    if state["count"] < 0:
        raise ValueError("The count is negative.")
    return {"count": state["count"] * 2}


def increase(state: Count):
    return {"count": state["count"] + 1}


counter = StateGraph(Count).add_sequence([double, increase]).add_edge(START, "double")
counter = counter.compile(interrupt_before=["increase"])

research = create_deep_agent(model=model, interrupt_on={"edit_file": True})

summarization = SummarizationMiddleware(model, backend=StateBackend(), trigger=("messages", 5), keep=("messages", 1))
stock = create_deep_agent(model=model, middleware=[summarization])
