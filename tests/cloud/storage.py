"""Cloud Storage: buckets and their objects."""

import base64
import hashlib
import re
from collections import defaultdict

from .calls import Refusal, Reply, Service, not_found, route, timestamp
from .listing import page
from .store import Resource, check_labels

BUCKET = "/storage/v1/b/{bucket}"
OBJECT = BUCKET + "/o/{name}"


class Storage(Service):
    name = "storage"

    def __init__(self, cloud):
        super().__init__(cloud)
        # By bucket and name: the object's resource and its content.
        self.objects = defaultdict(dict)
        self._caches = defaultdict(list)

    def _bucket(self, call, permission, name):
        bucket = self.store.get(f"storage/{name}")
        self.cloud.permit(call, f"storage.{permission}", bucket.body["projectNumber"], bucket.path)
        return bucket

    def _object(self, call, permission, bucket, name):
        objects = self.objects[self._bucket(call, f"objects.{permission}", bucket)]
        if name not in objects:
            raise not_found(f"{bucket}/{name}")
        return objects

    @route("POST", "/storage/v1/b", "buckets.insert")
    def insert(self, call):
        project, body = self.cloud.permit(call, "storage.buckets.create", call.query.get("project")), call.body
        if not re.fullmatch(r"(?!goog)[a-z0-9][-_.a-z0-9]{1,61}[a-z0-9]", body.get("name", "")):
            raise Refusal(400, "invalid", f"Invalid bucket name: '{body.get('name')}'")
        check_labels(body)
        if f"storage/{body['name']}" in self.store:
            raise Refusal(409, "conflict", "The requested bucket name is not available.")
        body.update(kind="storage#bucket", id=body["name"], timeCreated=timestamp(), metageneration="1")
        body.update(projectNumber=self.cloud.projects[project], location=body.get("location", "US").upper())
        bucket = self.store.add(Resource("buckets", f"storage/{body['name']}", body, ready=True))
        self.cloud.guests.export(body["name"], bucket)
        return body

    @route("GET", "/storage/v1/b", "buckets.list")
    def list(self, call):
        number = self.cloud.projects[self.cloud.permit(call, "storage.buckets.list", call.query.get("project"))]
        buckets = self.cloud.listed("buckets", f"storage/{call.query.get('prefix', '')}")
        own = [bucket for bucket in buckets if bucket["projectNumber"] == number]
        items, token = page(call, own, self.cloud.page_size, "id")
        return {"kind": "storage#buckets", **({"items": items} if items else {}), **token}

    @route("GET", BUCKET, "buckets.get")
    def get(self, call, bucket):
        return self._bucket(call, "buckets.get", bucket).body

    @route("PATCH", BUCKET, "buckets.patch")
    def patch(self, call, bucket):
        body = self._bucket(call, "buckets.update", bucket).body
        labels = {**body.get("labels", {}), **call.body.get("labels", {})}
        body.update(call.body, labels={key: value for key, value in labels.items() if value is not None})
        return body

    @route("DELETE", BUCKET, "buckets.delete")
    def delete(self, call, bucket):
        resource = self._bucket(call, "buckets.delete", bucket)
        if self.objects[resource]:
            raise Refusal(409, "conflict", "The bucket you tried to delete is not empty.")
        self.store.remove(resource)
        self.cloud.access.forget(resource.path)
        return Reply(status=204)

    @route("GET", BUCKET + "/iam", "buckets.getIamPolicy")
    def get_policy(self, call, bucket):
        return self.cloud.access.policy(self._bucket(call, "buckets.getIamPolicy", bucket).path)

    @route("PUT", BUCKET + "/iam", "buckets.setIamPolicy")
    def set_policy(self, call, bucket):
        return self.cloud.access.set_policy(self._bucket(call, "buckets.setIamPolicy", bucket).path, call.body, 412)

    @route("GET", BUCKET + "/anywhereCaches", "anywhereCaches.list")
    def list_caches(self, call, bucket):
        return {"items": self._caches[self._bucket(call, "anywhereCaches.list", bucket)]}

    @route("POST", BUCKET + "/anywhereCaches", "anywhereCaches.insert")
    def add_cache(self, call, bucket):
        self._caches[self._bucket(call, "anywhereCaches.create", bucket)].append(call.body)
        return {"name": f"projects/_/buckets/{bucket}/operations/{call.body['zone']}", "done": True}

    @route("POST", "/upload" + BUCKET + "/o", "objects.insert")
    def upload(self, call, bucket):
        objects, name = self.objects[self._bucket(call, "objects.create", bucket)], call.query.get("name")
        if call.query.get("uploadType") != "media" or not name:
            raise Refusal(400, "invalid", "The stand-in takes uploads with uploadType=media and a name.")
        if call.query.get("ifGenerationMatch") == "0" and name in objects:
            raise Refusal(412, "conditionNotMet", "At least one of the pre-conditions you specified did not hold.")
        body = {"kind": "storage#object", "name": name, "bucket": bucket, "size": str(len(call.content))}
        body.update(generation=str(next(self.store.ids)), timeCreated=timestamp())
        body["md5Hash"] = base64.b64encode(hashlib.md5(call.content).digest()).decode()
        objects[name] = (body, call.content)
        return body

    @route("GET", BUCKET + "/o", "objects.list")
    def list_objects(self, call, bucket):
        objects = self.objects[self._bucket(call, "objects.list", bucket)]
        bodies = [body for name, (body, _) in objects.items() if name.startswith(call.query.get("prefix", ""))]
        items, token = page(call, bodies, self.cloud.page_size, "name")
        return {"kind": "storage#objects", **({"items": items} if items else {}), **token}

    @route("GET", OBJECT, "objects.get")
    @route("GET", "/download" + OBJECT, "objects.get")
    def get_object(self, call, bucket, name):
        body, content = self._object(call, "get", bucket, name)[name]
        return Reply(content) if call.query.get("alt") == "media" else body

    @route("DELETE", OBJECT, "objects.delete")
    def delete_object(self, call, bucket, name):
        del self._object(call, "delete", bucket, name)[name]
        return Reply(status=204)
