"""Creates, reads, updates and deletes customers, from several threads. Its argument is the URL of an OpenAPI document.

It knows only the ids of the operations. The document gives their paths and methods, and every request and reply is checked against it.
"""
import json
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from jsonschema import Draft202012Validator

document = json.load(urllib.request.urlopen(sys.argv[1]))
operations = {op["operationId"]: (method, path, op) for path, item in document["paths"].items() for method, op in item.items()}


def check(value, schema):
    Draft202012Validator({**schema, "components": document["components"]}).validate(value)


def call(name, status, body=None, **parameters):
    method, path, operation = operations[name]
    assert {p["name"] for p in operation.get("parameters", [])} == set(parameters), operation
    for p in operation.get("parameters", []):
        check(parameters[p["name"]], p["schema"])
    request = urllib.request.Request(document["servers"][0]["url"] + path.format(**parameters), method=method.upper())
    if body is not None:
        check(body, operation["requestBody"]["content"]["application/json"]["schema"])
        request.data = json.dumps(body).encode()
        request.add_header("Content-Type", "application/json")
    try:
        reply = urllib.request.urlopen(request)
    except urllib.error.HTTPError as fault:
        reply = fault
    text = reply.read()
    assert reply.status == status, (name, reply.status, text)

    described = operation["responses"][str(status)]
    assert all(reply.headers[header] for header in described.get("headers", {})), reply.headers
    if "content" not in described:
        assert text == b""
        return None, reply.headers
    check(json.loads(text), described["content"][reply.headers["Content-Type"]]["schema"])
    return json.loads(text, parse_float=Decimal), reply.headers


def life(n):
    name = f"Zoë <&> {n}"
    created, headers = call("create", 201, {"name": name, "email": "a@example.test", "credit": 1.1, "tags": ["one"]})
    id = created["id"]
    assert headers["Location"] == f"/customers/{id}"
    assert created == {"id": id, "name": name, "email": "a@example.test", "credit": Decimal("3.3"), "tags": ["one"]}, created
    assert call("getCustomer", 200, id=id)[0] == created
    assert created in call("listCustomers", 200)[0]

    assert call("patch", 200, {}, id=id)[0] == created
    assert call("patch", 200, {"email": None}, id=id)[0].get("email") is None
    assert call("updateCustomer", 200, {"name": "new", "tags": []}, id=id)[0] == {"id": id, "name": "new", "tags": []}

    call("remove", 204, id=id)
    assert call("remove", 404, id=id)[0]["code"] == "Client.NotFound"
    assert call("create", 422, {"name": ""})[0]["data"] == {"field": "name"}


with ThreadPoolExecutor(8) as pool:
    done = list(pool.map(life, range(32)))
print(len(done), call("listCustomers", 200)[0])
