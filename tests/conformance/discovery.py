"""Checks a request against Google's discovery documents: its path, verb, parameters, fields and their values."""

import gzip
import json
import re

from schemas import FORMATS, KINDS, methods_of

DOCUMENTS = ["compute.v1", "compute.beta", "file.v1", "storage.v1", "servicenetworking.v1", "oslogin.v1"]
NUMBERS = {"int64": r"-?\d+", "uint64": r"\d+"}


def paths_of(document, method):
    path = "/" + document["servicePath"] + method.get("flatPath", method["path"])
    yield path
    if method.get("supportsMediaUpload"):
        yield method["mediaUpload"]["protocols"]["simple"]["path"]
    if method.get("supportsMediaDownload"):
        yield "/download" + path


class Discovery:
    def __init__(self, shared_data):
        self._methods = {}
        for name in DOCUMENTS:
            with gzip.open(shared_data / "discovery" / f"{name}.json.gz") as file:
                document = json.load(file)
            for method in methods_of(document):
                for path in paths_of(document, method):
                    entries = self._methods.setdefault((document["name"], method["httpMethod"]), [])
                    entries.append((path, re.compile(re.sub(r"{\w+}", "[^/]+", path)), method, document))
        self.services = {service for service, _ in self._methods}

    def faults(self, call):
        """Nothing, for a service that has no document."""
        if call.service not in self.services:
            return []
        where = f"{call.verb} {call.path}"
        matches = [entry for entry in self._methods.get((call.service, call.verb), []) if entry[1].fullmatch(call.path)]
        if not matches:
            return [f"{where}: there is no such method"]
        # A word of the path, such as bulkInsert, is no resource's name.
        _, _, method, document = max(matches, key=lambda entry: len(re.sub(r"{\w+}", "", entry[0])))
        faults = list(self._parameters(call, method, document))
        if "request" in method and call.query.get("uploadType") != "media":
            faults += self._check(method["request"], call.body, document, "body")
        elif "request" not in method and call.content not in (b"", b"{}"):
            faults.append("it takes no body")
        return [f"{where}: {fault}" for fault in faults]

    @staticmethod
    def _parameters(call, method, document):
        declared = {name: one for name, one in method.get("parameters", {}).items() if one["location"] == "query"}
        allowed = document["parameters"] | declared
        if method.get("supportsMediaDownload"):
            allowed["alt"] = {"enum": ["json", "media"]}
        for name, value in call.query.items():
            if name not in allowed:
                yield f"it has no parameter {name}"
            elif value not in allowed[name].get("enum", [value]):
                yield f"the parameter {name} has no value {value}"
        for name in declared.keys() - call.query.keys():
            if declared[name].get("required") or name == "requestId":
                yield f"it needs the parameter {name}"

    def _check(self, schema, value, document, where):
        schema = document["schemas"].get(schema.get("$ref"), schema)
        kind, form = schema["type"], schema.get("format")
        if kind == "any" or value is None:
            return
        if form in NUMBERS or kind == "number":
            if not re.fullmatch(NUMBERS.get(form, r"-?[\d.]+"), str(value)):
                yield f"{where}: {value!r} is no {form}"
        elif type(value) is not KINDS[kind]:
            yield f"{where}: {value!r} is no {kind}"
        elif kind == "array":
            for index, item in enumerate(value):
                yield from self._check(schema["items"], item, document, f"{where}[{index}]")
        elif kind == "object":
            for name, item in value.items():
                if inner := schema.get("properties", {}).get(name) or schema.get("additionalProperties"):
                    yield from self._check(inner, item, document, f"{where}.{name}")
                else:
                    yield f"{where}.{name}: {document['version']} has no such field"
        elif value not in schema.get("enum", [value]):
            yield f"{where}: {document['version']} has no value {value}"
        elif (pattern := schema.get("pattern") or FORMATS.get(form)) and not re.fullmatch(pattern, value):
            yield f"{where}: {value!r} does not match {pattern}"
