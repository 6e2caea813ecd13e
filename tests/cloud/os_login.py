"""OS Login: the accounts and keys of Google's users."""

import hashlib
import re
import zlib

from .calls import Refusal, Service, route

USER = "/v1/users/{user}"


class OsLogin(Service):
    name = "oslogin"

    def __init__(self, cloud):
        super().__init__(cloud)
        self.profiles = {}

    def profile(self, email):
        if email not in self.profiles:
            # An organisation's users get small ids. Others' are beyond what a sandbox has.
            number, name = str(20000 + zlib.crc32(email.encode()) % 10000), re.sub(r"\W", "_", email)[:32]
            account = {"primary": True, "username": name, "uid": number, "gid": number}
            account.update(homeDirectory=f"/home/{name}", operatingSystemType="LINUX")
            self.profiles[email] = {"name": number, "posixAccounts": [account]}
        return self.profiles[email]

    def _own(self, call, user):
        if user != call.caller:
            raise Refusal(403, "forbidden", "End user credentials must match the user specified in the request.")
        return self.profile(user)

    @route("GET", USER + "/loginProfile", "users.getLoginProfile")
    def get(self, call, user):
        return self._own(call, user)

    @route("POST", USER + ":importSshPublicKey", "users.importSshPublicKey")
    def import_key(self, call, user):
        profile, fingerprint = self._own(call, user), hashlib.sha256(call.body["key"].encode()).hexdigest()
        name = f"users/{user}/sshPublicKeys/{fingerprint}"
        profile.setdefault("sshPublicKeys", {})[fingerprint] = {**call.body, "fingerprint": fingerprint, "name": name}
        return {"loginProfile": profile}
