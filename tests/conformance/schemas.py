"""Checks a reply of Google's routes against Google's description of its version, strictly."""

import gzip
import json
import re

TYPES = "type.googleapis.com/google."
VERSION_MARKS = {"v1beta": "b", "v1alpha": "a"}
FORMATS = {
    "int64": r"-?\d+",
    "google-duration": r"-?\d+(\.\d{1,9})?s",
    "google-datetime": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z",
}
KINDS = {"string": str, "boolean": bool, "integer": int, "array": list, "object": dict}
SCALARS = {
    "string": {"type": "string"},
    "bool": {"type": "boolean"},
    "int32": {"type": "integer"},
    "int64": {"type": "string", "format": "int64"},
}
# What the discovery document leaves out: nodes are not in v1, and errors are the same in all of Google's APIs.
UNLISTED = {
    "ListNodesResponse": {"nodes": {"type": "array", "items": {"$ref": "Node"}}, "nextPageToken": SCALARS["string"]},
    "ErrorReply": {"error": {"$ref": "Error"}},
    "Error": {"code": SCALARS["int32"], "message": SCALARS["string"], "status": SCALARS["string"]},
}
NODE_METHODS = [("GET", r".*/clusters/[^/]+/nodes", "ListNodesResponse"), ("GET", r".*/nodes/[^/]+", "Node")]


def methods_of(resource):
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from methods_of(inner)


def field_schema(text, version):
    """From a type in cluster-director-fields.txt, such as `map<string>` or `v1=enum{A}|v1beta=enum{A,B}`."""
    if "=" in text:
        text = dict(choice.split("=") for choice in text.split("|"))[version]
    if text.endswith("[]"):
        return {"type": "array", "items": field_schema(text[:-2], version)}
    if text.startswith("map<"):
        return {"type": "object", "additionalProperties": field_schema(text[4:-1], version)}
    if text.startswith("enum{"):
        return {"type": "string", "enum": text[5:-1].split(",")}
    return SCALARS.get(text, {"$ref": text})


def listed_messages(listing, version):
    messages = {}
    for message, fields in re.findall(r"^(\w+) { (.*) }$", listing, re.MULTILINE):
        messages[message] = {}
        for field in fields.split():
            name, text, marks = re.fullmatch(r"(\w+):(.+?)(?:![A-Z]+)?(?:@(\w+))?", field).groups()
            if not marks or VERSION_MARKS[version] in marks:
                messages[message][name] = field_schema(text, version)
    return messages


class Schemas:
    def __init__(self, shared_data):
        with gzip.open(shared_data / "discovery" / "hypercomputecluster.v1.json.gz") as file:
            discovery = json.load(file)
        self.methods = list(methods_of(discovery))
        v1 = {name: schema["properties"] for name, schema in discovery["schemas"].items()} | UNLISTED
        listing = (shared_data / "cluster-director-fields.txt").read_text()
        self._messages = {"v1": v1} | {version: v1 | listed_messages(listing, version) for version in VERSION_MARKS}

    def faults(self, method, target, status, body):
        """All that is wrong with the reply to a request, each with the path of its field."""
        _, version, path = target.partition("?")[0].split("/", 2)
        message = self._reply_message(method, path) if status == 200 else "ErrorReply"
        return list(self._check({"$ref": message}, body, version, f"{method} {target}: {message}"))

    def _reply_message(self, method, path):
        for declared in self.methods:
            pattern = re.sub(r"{\w+}", "[^/:]+", declared["flatPath"].removeprefix("v1/"))
            if declared["httpMethod"] == method and re.fullmatch(pattern, path):
                return declared["response"]["$ref"]
        (message,) = [reply for verb, pattern, reply in NODE_METHODS if verb == method and re.fullmatch(pattern, path)]
        return message

    def _check(self, schema, value, version, where):
        if type(value) is not KINDS[schema.get("type", "object")]:
            yield f"{where}: {value!r} is no {schema.get('type', 'object')}"
        elif "$ref" in schema:
            fields = self._messages[version][schema["$ref"]]
            for name, item in value.items():
                if name in fields:
                    yield from self._check(fields[name], item, version, f"{where}.{name}")
                else:
                    yield f"{where}.{name}: {version} has no such field"
        elif "items" in schema:
            for index, item in enumerate(value):
                yield from self._check(schema["items"], item, version, f"{where}[{index}]")
        elif schema.get("additionalProperties", {}).get("type") == "any":
            yield from self._check_packed(value, version, where)
        elif "additionalProperties" in schema:
            for key, item in value.items():
                yield from self._check(schema["additionalProperties"], item, version, f"{where}.{key}")
        elif value not in schema.get("enum", [value]):
            yield f"{where}: {version} has no value {value}"
        elif schema.get("format") in FORMATS and not re.fullmatch(FORMATS[schema["format"]], value):
            yield f"{where}: {value!r} is no {schema['format']}"

    def _check_packed(self, value, version, where):
        package, _, message = value.get("@type", "").rpartition(".")
        if package != TYPES + ("protobuf" if message == "Empty" else f"cloud.hypercomputecluster.{version}"):
            yield f"{where}: {version} has no type {value.get('@type')}"
            return
        yield from self._check({"$ref": message}, {key: value[key] for key in value.keys() - {"@type"}}, version, where)
