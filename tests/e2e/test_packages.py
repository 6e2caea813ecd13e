"""The .deb, the tarball and `cmake --install`, with the manual page and the shells' completions."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from harness.accounts import IS_ROOT, TESTED_USERS, open_account
from harness.machines import Machine, Site
from harness.manual import Reader, commands_of
from harness.packages import Packages
from harness.paths import BUILD
from harness.sites import execute
from harness.terminal import Terminal
from harness.workspace import Workspace

PROFILE = "/etc/apparmor.d/usr.bin.hostler"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return Packages.made_in(tmp_path_factory.mktemp("packages"))


@pytest.fixture(scope="module")
def ordinary_user():
    with open_account(TESTED_USERS[-1]) as account:
        yield account


@pytest.fixture(scope="module")
def prefixes(packages, ordinary_user):
    """By the way that hostler got there."""
    with tempfile.TemporaryDirectory(dir=ordinary_user.home if IS_ROOT else None) as name:
        folder = Path(name)
        folder.chmod(0o755)
        execute(["dpkg-deb", "--extract", packages.deb, folder / "deb"])
        execute(["tar", "-xf", packages.tarball, "-C", folder])
        execute(["cmake", "--install", BUILD, "--prefix", folder / "my prefix"])
        yield {"deb": folder / "deb/usr", "tarball": next(folder.glob("hostler-*")), "cmake": folder / "my prefix"}


@pytest.fixture(scope="module")
def hello(prefixes, ordinary_user):
    """The example, deployed by an ordinary user with nothing but the .deb's files."""
    prefix = prefixes["deb"]
    with Workspace(replace(ordinary_user, program=prefix / "bin/hostler")) as workspace:
        workspace.hostler("deploy", prefix / "share/doc/hostler/examples/hello.yaml", "--auto-approve")
        yield workspace.with_environment(PATH=f"{prefix}/bin:/usr/bin:/bin", SHARE=prefix / "share").cluster("hello")


def from_the_manual(words):
    return next(command for command, _ in commands_of("docs/installing.md") if words in command)


def test_all_three_have_the_same_files(prefixes):
    def modes(prefix):
        return {path.relative_to(prefix): path.stat().st_mode for path in prefix.rglob("*")}

    assert modes(prefixes["deb"]) == modes(prefixes["tarball"]) == modes(prefixes["cmake"])
    assert Path("lib/systemd/system/hostler-server.service") in modes(prefixes["deb"])


def test_an_ordinary_user_runs_a_job_from_the_deb(hello):
    assert hello.workspace.account.uid != 0
    assert sorted(hello.output("srun -N3 hostname").split()) == hello.machines("cpu", 3)


def test_the_manuals_first_steps(prefixes, ordinary_user):
    with Workspace(replace(ordinary_user, program=prefixes["tarball"] / "bin/hostler")) as workspace:
        with Reader(workspace, "docs/installing.md", {"/usr": str(prefixes["tarball"])}) as reader:
            assert "hello-cpu-1" in reader.follow("srun")
            for words in ("token create", "useradd"):
                reader.leave(words, because="the test of the server's account runs it, as root")
            for words in ("systemctl", "SERVE_FLAGS"):
                reader.leave(words, because="the sandboxes have no systemd")


def test_an_ordinary_user_runs_a_job_after_cmake_install(prefixes, ordinary_user):
    with Workspace(replace(ordinary_user, program=prefixes["cmake"] / "bin/hostler")) as workspace:
        workspace.hostler("deploy", prefixes["cmake"] / "share/doc/hostler/examples/hello.yaml", "--auto-approve")

        assert sorted(workspace.cluster("hello").output("srun -N2 hostname").split()) == ["hello-cpu-0", "hello-cpu-1"]


def test_the_deb_prepares_the_server_and_leaves_its_state_when_purged(packages):
    assert "Inst hostler" in execute(["apt-get", "--simulate", "install", "--reinstall", packages.deb]).stdout
    with Site() as site:
        machine = Machine(site, "server", files={"/root/hostler.deb": packages.deb.read_bytes()})
        # The image has Slurm, but not what local clusters need besides.
        install = "dpkg --force-depends --install /root/hostler.deb"

        machine.run(install)

        assert machine.output("grep -h ^hostler-server: /etc/subuid /etc/subgid | cut -d: -f3") == "65536\n65536"
        assert machine.output("stat -c %U ~hostler-server") == "hostler-server"
        assert not machine.succeeds(f"test -L {PROFILE}")
        machine.run(from_the_manual("token create"))

        # As on Ubuntu 24.04, though no AppArmor reads it here.
        machine.run(f"install -D /dev/null /etc/apparmor.d/abi/4.0 && {install}")
        assert "userns," in machine.read(PROFILE)

        machine.run("dpkg --purge hostler")
        assert not machine.succeeds(f"test -L {PROFILE} || test -e /usr/bin/hostler")
        assert machine.succeeds("test -s ~hostler-server/.local/state/hostler/director.db")

        machine.run(f"userdel --force hostler-server && {from_the_manual('useradd')}")
        assert machine.output("grep -h ^hostler-server: /etc/subuid | cut -d: -f3") == "65536"


def test_the_manual_page_has_every_command_with_its_flags(prefixes, workspace):
    render = 'zcat "$1" | groff -man -ww -Tascii -P-cbu'
    done = execute(["sh", "-c", render, "-", prefixes["deb"] / "share/man/man1/hostler.1.gz"])
    _, *parts = re.split(r"^   hostler ([a-z -]+)\n", done.stdout, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2]))

    assert done.stderr == ""
    commands = [[]]
    for command in commands:
        told = workspace.hostler(*command, "--help").stdout
        below = told.partition("\nCommands:\n")[2].partition("\n\n")[0]
        commands += [[*command, name] for name in re.findall(r"^  ([a-z-]+)", below, re.MULTILINE)]
        flags = set(re.findall(r"--[\w-]+", told)) - {"--help"}
        assert not command or flags <= set(re.findall(r"--[\w-]+", sections.pop(" ".join(command))))
    assert ["token", "create"] in commands and sections == {}


SHELLS = {
    "bash": ["--norc", 'source "$SHARE/bash-completion/completions/hostler"'],
    "zsh": ["-f", 'fpath+=("$SHARE/zsh/vendor-completions"); autoload compinit; compinit -u -D'],
    "fish": ["--no-config", 'source "$SHARE/fish/vendor_completions.d/hostler.fish"'],
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_flags_values_clusters_and_files(hello, shell):
    flag, setup = SHELLS[shell]
    hello.workspace.write("campus.yaml", "")
    with Terminal(hello.workspace, flag, program=shell) as terminal:
        terminal.type(setup + "\n")
        for typed, completed in [
            ("tok\tcr\t--ro\ted\t", "token create --role editor"),
            ("destroy --project local h\t--format=j\t", "destroy --project local hello --format=json"),
            ("nodes dr\t\t", "nodes drain hello"),
            ("fault hello st\t", "fault hello stockout"),
            ("deploy --dry-run camp\t", "deploy --dry-run campus.yaml"),
        ]:
            # Ctrl-A, so that the line is printed and not run.
            terminal.type(f"hostler {typed}\x01printf '%s+' \n")
            terminal.await_text(f"hostler {completed} ".replace(" ", "+"))


def test_completing_starts_no_director(workspace):
    assert workspace.hostler("internal", "complete", "ssh", "").stdout == ""
    assert not workspace.state.exists()
