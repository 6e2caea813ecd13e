"""Google's token endpoint, and the credentials that it takes."""

import base64
import json
import secrets
import time
from dataclasses import dataclass
from urllib.parse import parse_qsl

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from .calls import Refusal, Reply, Service, route

ALL_SCOPES = "https://www.googleapis.com/auth/cloud-platform"
GOOGLES_ENDPOINT = "https://oauth2.googleapis.com/token"
ASSERTION = "urn:ietf:params:oauth:grant-type:jwt-bearer"


@dataclass
class Token:
    email: str
    scopes: list
    expires: float


class BadGrant(Exception):
    pass


def decoded(part):
    if not part.replace("-", "").replace("_", "").isalnum():
        raise ValueError("not base64url")
    return base64.urlsafe_b64decode(part + "==")


class Tokens(Service):
    name = "oauth2"

    def __init__(self, cloud):
        super().__init__(cloud)
        self.lifetime = 3599
        self.issued = {}
        self._refresh_tokens = {}
        self._public_keys = {}

    def user_credentials(self, email):
        """What `gcloud auth application-default login` saves."""
        secret = {"client_id": "1.apps.googleusercontent.com", "client_secret": secrets.token_urlsafe(18)}
        secret["refresh_token"] = "1//" + secrets.token_urlsafe(30) + "+="
        self._refresh_tokens[secret["refresh_token"]] = (email, secret)
        return {"type": "authorized_user", **secret}

    def revoke(self, credentials):
        email, _ = self._refresh_tokens.pop(credentials["refresh_token"])
        self.expire(email)

    def key_file(self, email):
        """A new key of a service account."""
        key = rsa.generate_private_key(65537, 2048)
        key_id = secrets.token_hex(20)
        self._public_keys[key_id] = (email, key.public_key())
        pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        return {
            "type": "service_account",
            "project_id": self.cloud.project,
            "private_key_id": key_id,
            "private_key": key.private_bytes(*pem).decode(),
            "client_email": email,
            "token_uri": self.cloud.token_url,
        }

    def issue(self, email, scopes=(ALL_SCOPES,)):
        text = "ya29." + secrets.token_urlsafe(32)
        self.issued[text] = Token(email, list(scopes), time.time() + self.lifetime)
        return {"access_token": text, "expires_in": self.lifetime, "token_type": "Bearer"}

    def expire(self, email=None):
        """Ends access tokens before their time."""
        for token in list(self.issued.values()):
            if email in (None, token.email):
                token.expires = 0

    def bearer_of(self, call):
        token = self.issued.get(call.headers.get("authorization", "").removeprefix("Bearer "))
        if not token or token.expires < time.time():
            raise Refusal(401, "authError", "Request had invalid authentication credentials.")
        return token

    @route("POST", "/token", "token")
    def grant(self, call):
        is_json = "json" in call.headers.get("content-type", "")
        form = call.body if is_json else dict(parse_qsl(call.content.decode()))
        grants = {"refresh_token": self._refresh, ASSERTION: self._verify}
        if form.get("grant_type") not in grants:
            return Reply.of({"error": "unsupported_grant_type", "error_description": "Invalid grant_type"}, 400)
        try:
            call.caller, scopes = grants[form["grant_type"]](form)
        except BadGrant as error:
            return Reply.of({"error": "invalid_grant", "error_description": str(error)}, 400)
        return self.issue(call.caller, scopes)

    @route("GET", "/tokeninfo", "tokeninfo")
    @route("POST", "/tokeninfo", "tokeninfo")
    def describe(self, call):
        if text := {**dict(parse_qsl(call.content.decode())), **call.query}.get("access_token"):
            call.headers["authorization"] = text
        token = self.bearer_of(call)
        return {"email": token.email, "scope": " ".join(token.scopes), "exp": str(int(token.expires))}

    def _refresh(self, form):
        email, secret = self._refresh_tokens.get(form.get("refresh_token"), (None, {}))
        if not email or any(form.get(name) != value for name, value in secret.items()):
            raise BadGrant("Token has been expired or revoked.")
        return email, [ALL_SCOPES]

    def _verify(self, form):
        try:
            head, payload, signature = form["assertion"].split(".")
            header, claims = json.loads(decoded(head)), json.loads(decoded(payload))
            # The key's id is optional.
            key_id = header.get("kid") or next(id for id, key in self._public_keys.items() if key[0] == claims["iss"])
            email, key = self._public_keys[key_id]
            key.verify(decoded(signature), f"{head}.{payload}".encode(), padding.PKCS1v15(), hashes.SHA256())
        except (KeyError, ValueError, StopIteration, InvalidSignature):
            raise BadGrant("Invalid JWT Signature.") from None
        if header.get("alg") != "RS256" or claims.get("iss") != email or not claims.get("scope"):
            raise BadGrant("Invalid JWT: check alg, iss and scope.")
        if claims.get("aud") not in (self.cloud.token_url, GOOGLES_ENDPOINT):
            raise BadGrant("Invalid JWT: Failed audience check.")
        issued, expires = claims.get("iat", 0), claims.get("exp", 0)
        if not issued - 60 <= time.time() < expires <= issued + 3900:
            raise BadGrant("Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable timeframe.")
        return email, claims["scope"].split()
