"""The tests' stand-in for Google Cloud. It has no type annotations."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .commands import TIME_LIMIT, output_of

TESTS = Path(__file__).resolve().parents[2] / "tests"
# Google's.
PAGE_SIZE = 500


class StandIn:
    def __init__(self, cloud: Any, user: Any) -> None:
        self.cloud = cloud
        self._user = user

    def hostler(self, *words: str | Path) -> str:
        return output_of(self._user.command_line(self._user.account.program, *words))

    def deploy(self, spec: dict[str, Any], *flags: str) -> None:
        place = ["--provider", "gce", "--project", self.cloud.project, "--zone", "us-central1-a"]
        self.hostler("deploy", self._user.cluster_file(spec), *place, "--auto-approve", *flags)

    def steward_on(self, machine: str) -> Any:
        from harness.processes import daemons_among

        (steward,) = daemons_among(self.cloud.machine(machine).processes(), "steward")
        return steward

    def await_instances(self, count: int) -> None:
        def all_run() -> bool:
            return len([instance for instance in self.cloud.store.all("instances") if instance.ready]) >= count

        with self.cloud.changed:
            if not self.cloud.changed.wait_for(all_run, TIME_LIMIT):
                raise RuntimeError(f"only {len(self.cloud.instances())} of {count} instances were made")


@contextmanager
def open_stand_in(program: Path) -> Iterator[StandIn]:
    """Its clusters are deleted at the end."""
    sys.path += [str(TESTS), str(TESTS / "e2e")]
    from cloud import open_cloud

    with open_cloud() as cloud, cloud.workspace(program=program) as user:
        cloud.page_size = PAGE_SIZE
        yield StandIn(cloud, user)
