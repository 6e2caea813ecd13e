"""The manual's files, flags and links are true of this build."""

import re

import pytest
import yaml
from harness.manual import FENCED, PAGES, commands_of, examples_of
from harness.paths import CHECKOUT

# What an example that shows a part of a file is a part of.
LOCAL = {"name": "lab", "nodeSets": [{"id": "cpu", "machineType": "n2-standard-2", "staticNodeCount": 1}]}
ON_HOSTS = {"name": "lab", "provider": "hosts", "controller": {"host": "head"},
            "nodeSets": [{"id": "gpu", "hosts": ["gpu[01-16]"]}]}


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
             for example in examples_of(page, "yaml")]
    assert files
    for text in files:
        given = yaml.load(text, yaml.BaseLoader)
        rest = {} if "name" in given else ON_HOSTS if "hosts:" in text else LOCAL
        missing = {key: value for key, value in rest.items() if key not in given}
        workspace.hostler("expand", workspace.write("example.yaml", text + (yaml.dump(missing) if missing else "")))


def test_every_command_and_flag_exists(workspace):
    lines = {line for page in PAGES for command, _ in commands_of(page)
             for line in re.findall(r"\bhostler ((?!internal)[a-z][^#|;&>)]*)", command)}
    assert lines
    for line in lines:
        words = line.partition(" -- ")[0].split()
        told = workspace.hostler(words[0], "--help").stdout
        if re.search(rf"^  {re.escape(words[1:2] and words[1] or '-')} ", told.partition("\nCommands:")[2], re.M):
            told = workspace.hostler(*words[:2], "--help").stdout
        flags = {word.partition("=")[0] for word in words if word.startswith("-") and word != "-"}
        assert flags <= set(re.findall(r"-[\w-]+", told)), line


def test_every_page_with_commands_has_a_test_that_follows_it():
    tests = "".join(path.read_text() for path in (CHECKOUT / "tests").rglob("test_*.py"))
    pages = [str(page.relative_to(CHECKOUT)) for page in PAGES if commands_of(page)]

    assert pages and [page for page in pages if f'"{page}"' not in tests] == []
