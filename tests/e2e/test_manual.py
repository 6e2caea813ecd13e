"""The manual's examples and links are true of this build."""

import re
from dataclasses import dataclass

import pytest
import yaml
from harness.paths import CHECKOUT, EXAMPLES
from harness.terminal import Terminal

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# What an example that shows a part of a file is a part of.
LOCAL = {"name": "lab", "nodeSets": [{"id": "cpu", "machineType": "n2-standard-2", "staticNodeCount": 1}]}
ON_HOSTS = {"name": "lab", "provider": "hosts", "controller": {"host": "head"},
            "nodeSets": [{"id": "gpu", "hosts": ["gpu[01-16]"]}]}


@dataclass
class Example:
    language: str
    text: str

    def commands(self):
        """Each with what it is shown to print."""
        if self.language == "sh":
            return [(line, "") for line in self.text.replace("\\\n", "").splitlines()]
        return re.findall(r"^\$ (.*(?:\n    .*)*)\n((?:(?!\$ ).*\n)*)", self.text, re.MULTILINE)


def examples_of(page):
    return [Example(*found) for found in FENCED.findall((CHECKOUT / page).read_text())]


def lines_of(text):
    """Without times, addresses and the widths of columns."""
    return {" ".join(re.sub(r"\d+[.:][\d.:]+|\d{4}-\d\d-\d\d", "N", line).split()) for line in text.splitlines()}


def as_user(workspace):
    workspace.run("ln", "-s", workspace.account.program, workspace.folder("bin") / "hostler")
    return workspace.with_environment(PATH=f"{workspace.home}/bin:/usr/bin:/bin")


def check_output(workspace, command, shown, before=""):
    printed = workspace.run("bash", "-c", f"{before}\n{command} 2>&1").stdout
    shown = shown.replace("of admin ", f"of {workspace.account.login} ")
    assert lines_of(shown) - {"..."} <= lines_of(printed), printed


def test_the_reference_of_keys_is_the_schemas(workspace):
    assert (CHECKOUT / "docs/keys.md").read_text() == workspace.hostler("internal", "keys").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], path


def test_every_file_is_accepted(workspace):
    workspace.run("mkdir", "-p", "images/debian13/usr/bin")
    files = [example.text for page in PAGES if page.name != "tutorial.md"
             for example in examples_of(page) if example.language == "yaml"]
    assert files
    for text in files:
        given = yaml.load(text, yaml.BaseLoader)
        rest = {} if "name" in given else ON_HOSTS if "hosts:" in text else LOCAL
        missing = {key: value for key, value in rest.items() if key not in given}
        workspace.hostler("expand", workspace.write("example.yaml", text + (yaml.dump(missing) if missing else "")))


def test_every_command_and_flag_exists(workspace):
    lines = {line for page in PAGES for example in examples_of(page) for command, _ in example.commands()
             for line in re.findall(r"\bhostler ((?!internal)[a-z][^#|;&>)]*)", command)}
    assert lines
    for line in lines:
        words = line.partition(" -- ")[0].split()
        told = workspace.hostler(words[0], "--help").stdout
        if re.search(rf"^  {re.escape(words[1:2] and words[1] or '-')} ", told.partition("\nCommands:")[2], re.M):
            told = workspace.hostler(*words[:2], "--help").stdout
        flags = {word.partition("=")[0] for word in words if word.startswith("-") and word != "-"}
        assert flags <= set(re.findall(r"-[\w-]+", told)), line


def test_the_tutorial_runs_as_it_is_shown(workspace):
    user = as_user(workspace)
    _build, *steps, second_file = examples_of("docs/tutorial.md")
    file = ""
    for example in steps:
        if example.language == "yaml":
            file += example.text
            user.write("lab.yaml", file)
        for command, shown in example.commands():
            if asked := re.search(r"^(Go ahead\? \[y/N\]|Type .*:) (\w+)$", shown, re.MULTILINE):
                with Terminal(user, *command.split()[1:]) as terminal:
                    for line in shown[:asked.start()].splitlines() + [asked[1]]:
                        terminal.await_text(line)
                    terminal.type(asked[2] + "\n")
                    assert terminal.exit_status() == 0
            else:
                check_output(user, command, shown)

    user.hostler("deploy", user.write("lab.yaml", second_file.text), "--auto-approve")

    assert user.cluster("lab").output("cat four.out") + "\n" == (user.home / "four.out").read_text()


def test_the_apis_examples_run_as_they_are_shown(workspace):
    workspace.run("cp", "-r", EXAMPLES, "examples")
    workspace.hostler("deploy", "examples/hello.yaml", "--auto-approve")
    user = as_user(workspace)
    (function, _), *calls = [command for example in examples_of("docs/api.md") for command in example.commands()]

    assert calls
    for command, shown in calls:
        check_output(user, command.replace('"admin"', f'"{user.account.login}"'), shown, before=function)
