"""Calls each official client at the endpoint that it is given, streamed and not, and prints what it is told."""

import sys

import boto3
from anthropic import Anthropic
from google import genai
from openai import AzureOpenAI, OpenAI

endpoint = sys.argv[1]
messages = [{"role": "user", "content": "Say héllo."}]

for client in [OpenAI(base_url=f"{endpoint}/v1"), AzureOpenAI(azure_endpoint=endpoint, api_version="2024-10-21")]:
    request = {"model": "gpt-4o", "messages": messages}
    print(client.chat.completions.create(**request).choices[0].message.content)
    chunks = client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True})
    print("".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices))

anthropic = Anthropic(base_url=endpoint)
request = {"model": "claude-haiku-4-5", "max_tokens": 99, "messages": messages}
print(anthropic.messages.create(**request).content[0].text)
with anthropic.messages.stream(**request) as stream:
    print("".join(stream.text_stream))

google = genai.Client(http_options={"base_url": endpoint})
request = {"model": "gemini-2.5-flash", "contents": "Say héllo."}
print(google.models.generate_content(**request).text)
print("".join(chunk.text for chunk in google.models.generate_content_stream(**request)))

bedrock = boto3.client("bedrock-runtime", region_name="us-east-1", endpoint_url=endpoint)
request = {"modelId": "us.amazon.nova-lite-v1:0", "messages": [{"role": "user", "content": [{"text": "Say héllo."}]}]}
print(bedrock.converse(**request)["output"]["message"]["content"][0]["text"])
events = bedrock.converse_stream(**request)["stream"]
print("".join(event["contentBlockDelta"]["delta"]["text"] for event in events if "contentBlockDelta" in event))
