"""The calls about a project itself: Resource Manager, organisation policies, Service Usage and IAM."""

import re
from collections import defaultdict

from .calls import Refusal, Service, not_found, route
from .listing import page
from .store import Resource

TRUSTED_IMAGES = "compute.trustedImageProjects"


class ResourceManager(Service):
    name = "cloudresourcemanager"

    def __init__(self, cloud):
        super().__init__(cloud)
        # The projects whose images may be used, or None for all.
        self.trusted_image_projects = None

    @route("GET", "/v1/projects/{project}", "projects.get")
    def get(self, call, project):
        project = self.cloud.permit(call, "resourcemanager.projects.get", project)
        return {"projectId": project, "projectNumber": self.cloud.projects[project], "lifecycleState": "ACTIVE"}

    @route("POST", "/v[13]/projects/{project}:testIamPermissions", "projects.testIamPermissions")
    def test_permissions(self, call, project):
        on, asked = f"projects/{self.cloud.project_id(project)}", call.body.get("permissions", [])
        if len(asked) > 100:
            raise Refusal(400, "badRequest", "At most 100 permissions can be tested at once.")
        held = [permission for permission in asked if self.cloud.access.allows(call.caller, permission, on)]
        return {"permissions": held} if held else {}

    @route("POST", "/v[13]/projects/{project}:getIamPolicy", "projects.getIamPolicy")
    def get_policy(self, call, project):
        project = self.cloud.permit(call, "resourcemanager.projects.getIamPolicy", project)
        return self.cloud.access.policy(f"projects/{project}")

    @route("POST", "/v[13]/projects/{project}:setIamPolicy", "projects.setIamPolicy")
    def set_policy(self, call, project):
        project = self.cloud.permit(call, "resourcemanager.projects.setIamPolicy", project)
        return self.cloud.access.set_policy(f"projects/{project}", call.body["policy"])

    @route("POST", "/v1/projects/{project}:getEffectiveOrgPolicy", "projects.getEffectiveOrgPolicy")
    def effective_policy(self, call, project):
        self.cloud.permit(call, "orgpolicy.policy.get", project)
        constraint = call.body["constraint"]
        if constraint != f"constraints/{TRUSTED_IMAGES}" or self.trusted_image_projects is None:
            return {"constraint": constraint, "listPolicy": {"allValues": "ALLOW"}}
        allowed = [f"projects/{name}" for name in self.trusted_image_projects]
        return {"constraint": constraint, "listPolicy": {"allowedValues": allowed}}


class ServiceUsage(Service):
    name = "serviceusage"
    SERVICES = "/v1/projects/{project}/services"

    def __init__(self, cloud):
        super().__init__(cloud)
        # By project, such as "file.googleapis.com". All others are enabled.
        self.disabled = defaultdict(set)

    def check_enabled(self, service, project):
        host = f"{service}.googleapis.com"
        if host in self.disabled[project]:
            about = {"service": host, "consumer": f"projects/{self.cloud.projects[project]}"}
            info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "SERVICE_DISABLED"}
            message = f"{host} has not been used in project {project} before or it is disabled."
            raise Refusal(403, "accessNotConfigured", message, details=[{**info, "metadata": about}])

    @route("GET", SERVICES + "/{host}", "services.get")
    def get(self, call, project, host):
        project = self.cloud.permit(call, "serviceusage.services.get", project)
        parent = f"projects/{self.cloud.projects[project]}"
        state = "DISABLED" if host in self.disabled[project] else "ENABLED"
        return {"name": f"{parent}/services/{host}", "parent": parent, "config": {"name": host}, "state": state}

    @route("GET", SERVICES, "services.list")
    def list(self, call, project):
        known = [self.get(call, project, f"{name}.googleapis.com") for name in [*self.cloud.services, "iap"]]
        items, token = page(call, known, 4, "name")
        return {"services": items, **token}

    @route("POST", SERVICES + "/{host}:enable", "services.enable")
    @route("POST", SERVICES + ":batchEnable", "services.batchEnable")
    def enable(self, call, project, host=None):
        project = self.cloud.permit(call, "serviceusage.services.enable", project)
        hosts = [host] if host else call.body["serviceIds"]
        return self.cloud.operations.start_long(
            self.name, "", "services", lambda: self.disabled[project].difference_update(hosts)
        )

    @route("GET", "/v1/operations/{name}", "operations.get")
    def operation(self, call, name):
        return self.cloud.operations.get_long(self.name, f"operations/{name}")


class Iam(Service):
    name = "iam"
    ACCOUNTS = "/v1/projects/{project}/serviceAccounts"
    ACCOUNT = ACCOUNTS + "/{email}"

    def add(self, project, email, **fields):
        body = {**fields, "name": f"projects/{project}/serviceAccounts/{email}", "projectId": project, "email": email}
        body["uniqueId"] = str(next(self.store.ids))
        return self.store.add(Resource("serviceAccounts", f"iam/{email}", body, ready=True))

    def account(self, call, permission, email):
        if f"iam/{email}" not in self.store or not (account := self.store.get(f"iam/{email}")).ready:
            raise not_found(email)
        self.cloud.permit(call, f"iam.serviceAccounts.{permission}", account.body["projectId"], account.path)
        return account

    @route("POST", ACCOUNTS, "serviceAccounts.create")
    def create(self, call, project):
        self.cloud.permit(call, "iam.serviceAccounts.create", project)
        name, fields = call.body.get("accountId", ""), call.body.get("serviceAccount", {})
        if not re.fullmatch(r"[a-z][-a-z0-9]{4,28}[a-z0-9]", name):
            raise Refusal(400, "badRequest", f'The account ID "{name}" does not have a length between 6 and 30.')
        if len(fields.get("description", "")) > 256 or len(fields.get("displayName", "")) > 100:
            raise Refusal(400, "badRequest", "The description or the display name is too long.")
        account = self.add(project, f"{name}@{project}.iam.gserviceaccount.com", **fields)
        # IAM is eventually consistent: for a while, nothing else knows the new account.
        account.ready = False
        self.cloud.after(self.cloud.faults.delay("serviceAccounts"), lambda: setattr(account, "ready", True))
        return account.body

    @route("GET", ACCOUNTS, "serviceAccounts.list")
    def list(self, call, project):
        self.cloud.permit(call, "iam.serviceAccounts.list", project)
        accounts = [one for one in self.cloud.listed("serviceAccounts", "iam/") if one["projectId"] == project]
        items, token = page(call, accounts, self.cloud.page_size, "email")
        return {"accounts": items, **token} if items else {}

    @route("GET", ACCOUNT, "serviceAccounts.get")
    def get(self, call, project, email):
        return self.account(call, "get", email).body

    @route("DELETE", ACCOUNT, "serviceAccounts.delete")
    def delete(self, call, project, email):
        account = self.account(call, "delete", email)
        self.store.remove(account)
        self.cloud.access.forget(account.path)
        self.cloud.access.mark_deleted(account)
        self.cloud.tokens.expire(email)
        return {}

    @route("POST", ACCOUNT + ":getIamPolicy", "serviceAccounts.getIamPolicy")
    def get_policy(self, call, project, email):
        return self.cloud.access.policy(self.account(call, "getIamPolicy", email).path)

    @route("POST", ACCOUNT + ":setIamPolicy", "serviceAccounts.setIamPolicy")
    def set_policy(self, call, project, email):
        return self.cloud.access.set_policy(self.account(call, "setIamPolicy", email).path, call.body["policy"])
