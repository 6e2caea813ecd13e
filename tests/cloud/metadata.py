"""The metadata server, which knows an instance by the address that it calls from."""

import json
import zlib

from .calls import Refusal, Reply, Service
from .instances import metadata_of

ROOT = "/computeMetadata/v1/"
GUEST_ATTRIBUTES = "instance/guest-attributes/"
LONGEST_WAIT = 600


def text_reply(text, status=200):
    return Reply(text.encode(), status, {"Metadata-Flavor": "Google", "ETag": f"{zlib.crc32(text.encode()):016x}"})


class Metadata(Service):
    name = "metadata"

    def find(self, call):
        return f"metadata.{call.verb.lower()}", lambda: self._answer(call)

    def _answer(self, call):
        instance = self.cloud.compute.collections["instances"].by_address.get(call.source)
        if not instance or not call.path.startswith(ROOT):
            raise Refusal(404, "notFound", "This machine is no instance.")
        if call.headers.get("metadata-flavor") != "Google":
            return text_reply("Missing Metadata-Flavor:Google header.", 403)
        call.caller, key = instance.name, call.path.removeprefix(ROOT)
        if call.verb != "GET":
            return self._set_attribute(call, instance, key)
        if key.startswith("instance/service-accounts/") and key.endswith("/token"):
            accounts = self._accounts(instance)
            account = accounts.get(key.split("/")[2])
            return self.cloud.tokens.issue(account["email"], account["scopes"]) if account else text_reply("", 404)
        if call.query.get("wait_for_change") == "true":
            seen = call.query.get("last_etag") or self._read(call, instance, key).headers["ETag"]
            limit = float(call.query.get("timeout_sec", LONGEST_WAIT))

            def changed():
                return instance.removed or self._read(call, instance, key).headers["ETag"] != seen

            self.cloud.changed.wait_for(changed, limit)
        return self._read(call, instance, key)

    def _set_attribute(self, call, instance, key):
        name = key.removeprefix(GUEST_ATTRIBUTES)
        if name == key or name.count("/") != 1:
            return text_reply("Only guest attributes, as NAMESPACE/KEY, can be changed.", 405)
        if metadata_of(instance).get("enable-guest-attributes", "").upper() != "TRUE":
            return text_reply("Guest attributes endpoint access is disabled.", 403)
        attributes = self.cloud.life(instance).guest_attributes
        attributes[name] = call.content.decode()
        if call.verb == "DELETE":
            del attributes[name]
        return text_reply("")

    def _accounts(self, instance):
        accounts = {}
        for given in instance.body.get("serviceAccounts", []):
            email = self.cloud.account_email(instance.part("projects"), given["email"])
            accounts = dict.fromkeys(["default", email], {"email": email, "scopes": given.get("scopes", [])})
        return accounts

    def _tree(self, instance):
        life, project = self.cloud.life(instance), instance.part("projects")
        number, zone, guest = self.cloud.projects[project], instance.part("zones"), {}
        for name, value in life.guest_attributes.items():
            guest.setdefault(name.partition("/")[0], {})[name.partition("/")[2]] = value
        interfaces = instance.body["networkInterfaces"]
        return {
            "project": {
                "project-id": project,
                "numeric-project-id": number,
                "attributes": self.cloud.compute.project_metadata,
            },
            "instance": {
                "name": instance.name,
                "id": instance.body["id"],
                "hostname": f"{instance.name}.{zone}.c.{project}.internal",
                "zone": f"projects/{number}/zones/{zone}",
                "machine-type": f"projects/{number}/machineTypes/{life.plan.type_name}",
                "preempted": "TRUE" if life.preempted else "FALSE",
                "maintenance-event": "NONE",
                "scheduling": {"preemptible": "TRUE" if life.plan.model == "SPOT" else "FALSE"},
                "attributes": metadata_of(instance),
                "guest-attributes": guest,
                "network-interfaces": {str(index): {"ip": one["networkIP"]} for index, one in enumerate(interfaces)},
                "service-accounts": self._accounts(instance),
            },
        }

    def _read(self, call, instance, key):
        value = self._tree(instance)
        for part in filter(None, key.split("/")):
            if not isinstance(value, dict) or part not in value:
                return text_reply("Not Found", 404)
            value = value[part]
        if isinstance(value, str):
            return text_reply(value)
        return text_reply(json.dumps(value) if call.query.get("recursive") == "true" else "\n".join(value) + "\n")
