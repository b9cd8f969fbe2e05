"""Calls operations of a route, and holds each reply to the route's own description.

Arguments: openapi or wsdl, the route's URL, and a NAME?QUERY or NAME?<xml/> for each call. It prints
each operation that was not called, and each call that got a fault.
"""
import json
import os
import sys
import tempfile
import urllib.error
import urllib.parse
import urllib.request

from jsonschema import Draft202012Validator
from lxml import etree

XSD = "{http://www.w3.org/2001/XMLSchema}"
SOAP = "{http://schemas.xmlsoap.org/soap/envelope/}"


def post(url, body, headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, body, headers))
    except urllib.error.HTTPError as fault:
        return fault


class OpenAPI:
    def __init__(self, route):
        self.route = route
        self.document = json.load(urllib.request.urlopen(route + "?openapi"))
        self.operations = {path.rsplit("/", 1)[1]: item["post"] for path, item in self.document["paths"].items()}

    def check(self, name, query):
        content_type = "text/xml" if query.startswith("<") else "application/x-www-form-urlencoded"
        reply = post(self.route + name, query.encode(), {"Accept": "application/json", "Content-Type": content_type})
        responses = self.operations[name]["responses"]
        response = responses.get(str(reply.status), responses["default"])
        if reply.status != 204:
            schema = {**response["content"][reply.headers.get_content_type()]["schema"], "components": self.document["components"]}
            Draft202012Validator.check_schema(schema)
            Draft202012Validator(schema).validate(json.load(reply))
        return reply.status


class WSDL:
    def __init__(self, route):
        self.route = route
        root = etree.parse(urllib.request.urlopen(route + "?wsdl")).getroot()
        self.namespace = root.get("targetNamespace")
        self.operations = root.xpath("*[local-name()='portType']/*/@name")
        # libxml2 reads schemas only from files that name each other.
        with tempfile.TemporaryDirectory() as folder:
            schemas = list(root.iter(XSD + "schema"))
            paths = {s.get("targetNamespace"): os.path.join(folder, f"{i}.xsd") for i, s in enumerate(schemas)}
            for schema in schemas:
                for link in schema.iter(XSD + "import"):
                    link.set("schemaLocation", paths[link.get("namespace")])
                with open(paths[schema.get("targetNamespace")], "wb") as file:
                    file.write(etree.tostring(schema))
            self.schema = etree.XMLSchema(file=paths[self.namespace])

    def check(self, name, query):
        envelope = etree.Element(SOAP + "Envelope")
        request = etree.SubElement(etree.SubElement(envelope, SOAP + "Body"), etree.QName(self.namespace, name))
        if query.startswith("<"):
            request.append(etree.fromstring(query))
            if not self.schema.validate(request):  # a service with no declared inputs takes any XML in a document
                etree.SubElement(request, "document").append(request[0])
        for key, value in urllib.parse.parse_qsl(query):
            etree.SubElement(request, key).text = value
        reply = post(self.route, etree.tostring(envelope), {"Content-Type": "text/xml", "SOAPAction": name})
        if reply.status == 200:
            self.schema.assertValid(etree.fromstring(etree.tostring(etree.parse(reply).find(SOAP + "Body")[0])))
        return reply.status


description = {"openapi": OpenAPI, "wsdl": WSDL}[sys.argv[1]](sys.argv[2])
uncalled = set(description.operations)
for call in sys.argv[3:]:
    name, _, query = call.partition("?")
    uncalled.discard(name)
    try:
        if description.check(name, query) >= 400:
            print("fault:", call)
    except Exception as problem:
        sys.exit(f"{call}: {problem}")
for name in sorted(uncalled):
    print("not called:", name)
