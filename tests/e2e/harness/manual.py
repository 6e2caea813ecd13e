"""The manual's examples, and a reader who types them."""

import re
import shutil
from dataclasses import dataclass

from .paths import CHECKOUT, EXAMPLES
from .terminal import Terminal
from .waiting import PATIENCE, wait_for

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
VARYING = r"operation-\S+|\b[0-9a-f]{12,}\b|\d+[.:][\d.:]+|\d{4}-\d\d-\d\d|\b\d+(s| minutes)\b|(?<=timelimit=)\d+"
ESCAPES = re.compile(r"\x1b(\[[\d;?]*[a-zA-Z]|\].*?\x07)|\r")
QUESTION = re.compile(r"(Go ahead\? \[y/N\]|Type .*:|\w+@[\w-]+:~[$#]) \Z")
PROMPT = "[ready]"
READS_ONLY = re.compile(r"hostler (nodes \w+$|why|topology|list|events|usage|ssh \w+ -- sacct)")


@dataclass
class Example:
    language: str
    text: str

    def commands(self):
        """Each with what it is shown to print."""
        if self.language == "sh":
            return [(line, "") for line in self.text.replace("\\\n", "").splitlines()]
        return re.findall(r"^\$ (.*(?:\n    .*)*)\n((?:(?!\$ ).*\n)*)", self.text, re.MULTILINE)


def examples_of(page, language=None):
    examples = [Example(*found) for found in FENCED.findall((CHECKOUT / page).read_text())]
    return [example for example in examples if language in (None, example.language)]


def commands_of(page):
    return [command for example in examples_of(page) for command in example.commands()]


class Reader:
    """Types a page's commands into one shell, in their order. Leaving the `with` block checks that none is left.

    `instead` has what the reader puts in for the page's words. `varying` matches what else may differ in the output.
    """

    def __init__(self, workspace, page, instead=(), varying=VARYING):
        self._instead, self._varying = dict(instead), varying
        self._left = commands_of(page)
        self._typed = 0
        link = 'mkdir -p bin build; ln -sf "$1" bin/hostler; ln -sf "$1" build/hostler'
        workspace.run("sh", "-ec", link, "-", workspace.account.program)
        shutil.copytree(EXAMPLES, workspace.home / "examples", dirs_exist_ok=True)
        for path in [workspace.home / "examples", *workspace.home.glob("examples/**/*")]:
            workspace.account.own(path)
        self._workspace = workspace
        self.patience = PATIENCE
        self._shell = Terminal(workspace, "--norc", "--noediting", program="bash")
        self.run(f"PS1='{PROMPT}' PATH=$HOME/bin:$PATH; set -o pipefail")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with self._shell:
            if not failure:
                self.run("kill $(jobs -p) 2>/dev/null; wait")
        assert failure or not self._left, f"not followed: {self._left}"

    def follow(self, last="", status=0, interrupt_at=None):
        """All commands up to the one that has the words `last`, for which the options are. Without, all the rest."""
        count = 1 + [last in command for command, _ in self._left].index(True) if last else len(self._left)
        *earlier, final = self._left[:count]
        del self._left[:count]
        for command, shown in earlier:
            self._check(command, shown)
        return self._check(*final, status, interrupt_at)

    def start(self, words, until):
        """Runs the next command, which has these words, as in another window."""
        (command, _), *self._left = self._left
        assert words in command
        self.run(f"{command} >window 2>&1 &\nuntil grep -q '{until}' window; do sleep 0.1; done; rm window")

    def leave(self, words, because):
        """Takes out a command that no test can type as it stands."""
        (command,) = [one for one in self._left if words in one[0]]
        self._left.remove(command)

    def run(self, command, status=0, interrupt_at=None, answer=None):
        """Returns what it printed."""
        self._typed += 1
        self._workspace.write("typed", command + "\n")
        start = len(self._screen())
        self._shell.type(f". {self._workspace.home}/typed; echo \"[{self._typed}: $?]\"\n")
        end = re.compile(rf"\[{self._typed}: (\d+)\]\n")
        answered = set()

        def converse():
            printed = self._screen()[start:]
            if (asked := QUESTION.search(printed)) and len(printed) not in answered:
                answered.add(len(printed))
                reply = {"Go": "y", "Ty": answer}.get(asked[1][:2], "exit")
                self._shell.type(f"{reply}\n")
            return printed

        if interrupt_at:
            printed = wait_for(f"{interrupt_at!r} from {command}", converse, lambda text: interrupt_at in text)
            self._shell.type("\x03")
            self._await_prompt(start + len(printed))
            return printed
        printed = wait_for(f"the end of {command}", converse, end.search, self.patience)
        assert status in (None, int(end.search(printed)[1])), f"{command}\n{printed}"
        return end.sub("", printed).replace(PROMPT, "")

    def _check(self, command, shown, status=0, interrupt_at=None):
        # The manual's jobs are root's.
        shown = re.sub(r"(job \d+  |Job \d+ of )admin", rf"\g<1>{self._login}", shown)
        for old, new in self._instead.items():
            command, shown = command.replace(old, new), shown.replace(old, new)
        name = re.search(r"(?:delete|destroy) ([\w-]+)|$", command)[1]

        def missing():
            self.printed = self.run(command, status, interrupt_at, name)
            return self._lines(shown) - {"..."} - self._lines(self.printed) and self.printed

        if READS_ONLY.match(command) and not interrupt_at:
            wait_for(f"{command} to print\n{shown}", missing, lambda other: not other)
        else:
            assert not missing(), f"{command} does not print\n{shown}but\n{self.printed}"
        return self.printed

    def _await_prompt(self, start):
        """Ctrl-C discards what is typed ahead."""
        wait_for("the prompt", lambda: self._screen()[start:], lambda text: text.endswith(PROMPT))

    @property
    def _login(self):
        return self._workspace.account.login

    def _screen(self):
        return ESCAPES.sub("", self._shell.shown())

    def _lines(self, text):
        return {" ".join(re.sub(self._varying, "N", line).split()) for line in text.splitlines()}
