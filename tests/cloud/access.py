"""Who may do what: roles, and the policies that grant them."""

import base64
from collections import defaultdict
from fnmatch import fnmatchcase

from .calls import Refusal

READ_COMPUTE = "compute.*.get compute.*.list resourcemanager.projects.get serviceusage.services.[gl]*"
USE_NETWORKS = "compute.networks.use* compute.subnetworks.use* compute.addresses.use*"
ROLES = {
    "owner": "*",
    "viewer": "*.get *.list",
    "compute.admin": f"compute.* {READ_COMPUTE}",
    "compute.viewer": f"{READ_COMPUTE} compute.instances.getGuestAttributes",
    "compute.instanceAdmin.v1": f"{READ_COMPUTE} {USE_NETWORKS} compute.instance* compute.disks.* compute.images.* "
    "compute.resourcePolicies.*",
    "compute.networkUser": f"compute.networks.get compute.subnetworks.[gl]* {USE_NETWORKS}",
    "compute.imageUser": "compute.images.get* compute.images.list compute.images.useReadOnly",
    "compute.osLogin": "compute.instances.get compute.instances.list compute.instances.osLogin",
    "compute.osAdminLogin": "compute.instances.get compute.instances.list compute.instances.os*Login",
    "iam.serviceAccountUser": "iam.serviceAccounts.actAs iam.serviceAccounts.get iam.serviceAccounts.list",
    "iap.tunnelResourceAccessor": "iap.tunnelInstances.accessViaIAP",
    "logging.logWriter": "logging.logEntries.create",
    "monitoring.metricWriter": "monitoring.timeSeries.create",
    "storage.admin": "storage.*",
    "storage.objectAdmin": "storage.objects.*",
    "storage.objectUser": "storage.objects.*",
    "storage.objectCreator": "storage.objects.create",
    "storage.objectViewer": "storage.objects.get storage.objects.list",
    "storage.legacyBucketReader": "storage.buckets.get storage.objects.list",
}
# The caller of the tests' own calls, who may do anything.
ADMINISTRATOR = "administrator@example.com"


def member(email):
    return f"{'serviceAccount' if email.endswith('gserviceaccount.com') else 'user'}:{email}"


class Access:
    def __init__(self, store):
        self._store = store
        # By the path of a project, a bucket, a subnetwork or a service account: the members of each role.
        self._policies = defaultdict(dict)
        self._versions = defaultdict(int)
        # Permissions that nobody has, whatever their roles.
        self.withheld = set()

    def grant(self, on, role, email):
        self._policies[on].setdefault(role, set()).add(member(email))
        self._versions[on] += 1

    def grants(self):
        """Those of the policies whose resources exist."""
        live = [on for on in self._policies if on.count("/") == 1 and on.startswith("projects/") or on in self._store]
        return {(on, role, one) for on in live for role, members in self._policies[on].items() for one in members}

    def allows(self, email, permission, *resources):
        if email == ADMINISTRATOR:
            return True
        roles = [role for on in resources for role, members in self._policies[on].items() if member(email) in members]
        patterns = [pattern for role in roles for pattern in ROLES.get(role.removeprefix("roles/"), "").split()]
        return permission not in self.withheld and any(fnmatchcase(permission, pattern) for pattern in patterns)

    def require(self, call, permission, project, resource=""):
        if not self.allows(call.caller, permission, f"projects/{project}", resource):
            raise Refusal(403, "forbidden", f"Required '{permission}' permission for '{resource or project}'")

    def policy(self, on):
        bindings = [{"role": role, "members": sorted(members)} for role, members in self._policies[on].items()]
        etag = base64.b64encode(b"v%d" % self._versions[on]).decode()
        return {"version": 1, "etag": etag, **({"bindings": bindings} if bindings else {})}

    def set_policy(self, on, policy, conflict_status=409):
        if policy.get("etag") not in (None, self.policy(on)["etag"]):
            raise Refusal(conflict_status, "conflict", "There were concurrent policy changes.", "ABORTED")
        accounts = {f"serviceAccount:{account.name}" for account in self._store.all("serviceAccounts") if account.ready}
        wanted = defaultdict(set)
        for binding in policy.get("bindings", []):
            for one in binding.get("members", []):
                if one.startswith("serviceAccount:") and one not in accounts:
                    raise Refusal(400, "badRequest", f"Service account {one.partition(':')[2]} does not exist.")
                wanted[binding["role"]].add(one)
        self._policies[on] = dict(wanted)
        self._versions[on] += 1
        return self.policy(on)

    def forget(self, on):
        self._policies.pop(on, None)

    def mark_deleted(self, account):
        """Its grants stay in the policies, as Google's do, under a name that no new account matches."""
        for on, policy in self._policies.items():
            for members in policy.values():
                if member(account.name) in members:
                    members.remove(member(account.name))
                    members.add(f"deleted:{member(account.name)}?uid={account.body['uniqueId']}")
                    self._versions[on] += 1
