"""What `make package` makes. HOSTLER_BUILD names another build folder to pack."""

from dataclasses import dataclass
from pathlib import Path

from .paths import BUILD
from .sites import execute


@dataclass(frozen=True)
class Packages:
    deb: Path
    tarball: Path

    @classmethod
    def made_in(cls, folder):
        execute(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder])
        (deb,) = folder.glob("hostler_*.deb")
        (tarball,) = folder.glob("hostler-*.tar.gz")
        return cls(deb, tarball)
