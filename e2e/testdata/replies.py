"""Checks real replies against their schemas. Arguments: the OpenAPI document's URL, and paths to GET."""
import json
import sys
import urllib.error
import urllib.request

from jsonschema import Draft202012Validator

document = json.load(urllib.request.urlopen(sys.argv[1]))
for target in sys.argv[2:]:
    responses = document["paths"][target.split("?")[0]]["post"]["responses"]
    request = urllib.request.Request(document["servers"][0]["url"] + target, headers={"Accept": "application/json"})
    try:
        reply, schema = urllib.request.urlopen(request), responses["200"]["content"]["application/json"]["schema"]
    except urllib.error.HTTPError as fault:
        reply, schema = fault, responses["default"]["content"]["application/problem+json"]["schema"]
    schema = {**schema, "components": document["components"]}
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(json.load(reply))
    print(reply.status)
