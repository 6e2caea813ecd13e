"""Disks and images."""

from . import catalogue
from .calls import Refusal, invalid, not_found
from .collection import Collection, action
from .names import last, link, path_of


def public_image(project, family, date="20260601"):
    path = f"projects/{project}/global/images/{family}-v{date}"
    architecture = "ARM64" if "arm64" in family else "X86_64"
    body = {"kind": "compute#image", "name": last(path), "family": family, "architecture": architecture}
    return {**body, "diskSizeGb": "20", "status": "READY", "selfLink": link(path)}


class Images(Collection):
    kind, item_kind = "images", "image"

    def find(self, path):
        """The body of an image, or of the newest of a family."""
        project, name = path.split("/")[1], last(path)
        images = [public_image(project, family) for family in catalogue.IMAGE_FAMILIES.get(project, [])]
        images += [image.body for image in self.store.all(self.kind, f"projects/{project}/") if image.ready]
        key = "family" if "/images/family/" in path else "name"
        if key == "name" and project in catalogue.IMAGE_FAMILIES:
            images = [public_image(project, *name.rsplit("-v", 1)) for one in images if name.startswith(one["family"])]
        if not (found := [image for image in images if image.get(key) == name]):
            raise not_found(path)
        return found[-1]

    def for_disk(self, scope, reference):
        path = path_of(reference, scope.project, "images", "sourceImage")
        trusted = self.cloud.resource_manager.trusted_image_projects
        if trusted is not None and path.split("/")[1] not in trusted:
            message = f"Constraint constraints/compute.trustedImageProjects violated for project {scope.project}."
            raise Refusal(412, "conditionNotMet", message)
        return self.find(path)

    def get(self, call, scope, name):
        if scope.project in catalogue.IMAGE_FAMILIES:
            return self.find(f"{scope}/images/{name}")
        return super().get(call, scope, name)

    def get_from_family(self, call, scope, family):
        if scope.project not in catalogue.IMAGE_FAMILIES:
            self.permit(call, "getFromFamily", scope)
        return self.find(f"{scope}/images/family/{family}")

    def check(self, call, scope, body):
        disk = self.referred(scope, body.get("sourceDisk"), "disks", "resource.sourceDisk")
        running = [user for user in self.store.users(disk) if user.body["status"] != "TERMINATED"]
        if running and call.query.get("forceCreate") != "true":
            message = f"The disk resource '{disk.path}' is already being used by '{running[0].path}'"
            raise Refusal(400, "resourceInUseByAnotherResource", message)
        body.update(status="PENDING", diskSizeGb=disk.body["sizeGb"], sourceDiskId=disk.body["id"])
        body.setdefault("architecture", disk.body.get("architecture", "X86_64"))
        return [disk]

    def made(self, image):
        (disk,) = image.uses
        self.cloud.guests.capture(disk, image)
        self.store.release(image, disk)
        image.body["status"] = "READY"


class Disks(Collection):
    kind, item_kind, levels = "disks", "disk", ("zones",)

    def check(self, call, scope, body):
        path = path_of(body.get("type", f"{scope}/diskTypes/pd-standard"), scope.project, "diskTypes", "resource.type")
        if f"/{scope.place}/" not in path or last(path) not in catalogue.PERSISTENT + catalogue.HYPERDISK:
            raise invalid("resource.type", path, "There is no such disk type in the zone.")
        body.update(type=link(path), status="CREATING", sizeGb=str(body.get("sizeGb", 500)))
        return []

    def made(self, disk):
        disk.body["status"] = "READY"

    @action("POST")
    def resize(self, call, scope, name):
        disk = self.item(call, "resize", scope, name)
        if int(call.body["sizeGb"]) <= int(disk.body["sizeGb"]):
            raise invalid("sizeGb", call.body["sizeGb"], "A disk can only grow.")
        return self.operate(call, "resize", disk, lambda: disk.body.update(sizeGb=str(call.body["sizeGb"])))
