"""Posts one chat completion with each of Python's HTTP clients, and prints the answers."""

import json
import ssl
import sys
import urllib.request

import httpx
import requests

url = f"{sys.argv[1]}/v1/chat/completions"
body = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Say héllo."}]}

# As from Python 3.13, which checks a certificate's extensions.
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT

for answer in [
    httpx.post(url, json=body).json(),
    requests.post(url, json=body).json(),
    json.load(urllib.request.urlopen(url, json.dumps(body).encode(), context=strict)),
]:
    print(answer["choices"][0]["message"]["content"])
