"""The internal DNS of a project: an instance's name gives its address, and its address its name."""

import socket
import struct
import threading
from contextlib import suppress

from .instances import addresses_of, metadata_of
from .names import ZONES

A, PTR = 1, 12
REPLY, NO_SUCH_NAME = 0x8580, 3


def full_name(instance):
    return f"{instance.name}.{instance.part('zones')}.c.{instance.part('projects')}.internal"


def has_global_name(instance):
    return metadata_of(instance).get("VmDnsSetting") in ("GlobalDefault", "GlobalOnly", "ZonalPreferred")


def search_domains(instance):
    """So a short name is found only in the same zone, unless the instance that has it asks for a global one."""
    return [full_name(instance).partition(".")[2], f"c.{instance.part('projects')}.internal", "google.internal"]


class Dns:
    def __init__(self, listener, cloud):
        self._listener = listener
        self._cloud = cloud
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _serve(self):
        with suppress(OSError):
            while (received := self._listener.recvfrom(512))[0]:
                # The machine that asked may be gone already.
                with suppress(OSError), self._cloud.changed:
                    self._listener.sendto(self._reply(received[0]), received[1])

    def _records(self, labels):
        """By type, or None if there is no such name."""
        if labels[-2:] == ["in-addr", "arpa"]:
            instance = self._cloud.compute.collections["instances"].by_address.get(".".join(labels[-3::-1]))
            parts = [*full_name(instance).split("."), ""] if instance else []
            return {PTR: b"".join(bytes([len(part)]) + part.encode() for part in parts)} if instance else None
        if len(labels) in (4, 5) and labels[-3::2] == ["c", "internal"]:
            for zone in labels[1:-3] or ZONES:
                if (path := f"projects/{labels[-2]}/zones/{zone}/instances/{labels[0]}") in self._cloud.store:
                    instance = self._cloud.store.get(path)
                    if labels[1:-3] or has_global_name(instance):
                        return {A: socket.inet_aton(addresses_of(instance)[0])}
        return None

    def _reply(self, query):
        labels, end = [], 12
        while length := query[end]:
            labels.append(query[end + 1:end + 1 + length].decode().lower())
            end += length + 1
        kind, question = int.from_bytes(query[end + 1:end + 3], "big"), query[12:end + 5]
        records = self._records(labels)
        data = (records or {}).get(kind)
        head = query[:2] + struct.pack("!5H", REPLY | (NO_SUCH_NAME if records is None else 0), 1, bool(data), 0, 0)
        return head + question + (struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(data)) + data if data else b"")
