"""Runs each page of the manual, and the README, as a lit test.

In a ```console block, a line that starts with `$ ` is a command. A page's commands run in one
shell, in a scratch copy of docs/examples. The lines after a command must appear in its output in
order, as whole words, with `...` matching anything. It may fail only if they show an error.

A comment just above any fenced block says more about it:

    <!-- file: NAME -->        write the block to NAME before the commands that follow
    <!-- from: PATH -->        the block is an excerpt of PATH, from the project's root
    <!-- requires: cuda -->    skip the block without this lit feature

Each link to a file of the project, or to one of its headings, must lead somewhere.
"""

import dataclasses
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import lit.formats
import lit.Test

BLOCK = re.compile(
    r"^(?P<comments>(?: *<!--[^\n]*-->\n+)*) *```(?P<language>\w*)\n(?P<body>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)")
README = ("README.md",)
SEPARATOR = "\x1e"


@dataclasses.dataclass
class Step:
    line: int
    command: str
    expected: list = dataclasses.field(default_factory=list)


def parse_console(body, first_line):
    steps = []
    for number, line in enumerate(body.splitlines(), first_line):
        if line.startswith("$ "):
            steps.append(Step(number, line[2:]))
        elif steps and steps[-1].command.endswith(("\\", "|")):
            steps[-1].command += "\n" + line
        elif steps and line.strip():
            steps[-1].expected.append(line)
    return steps


def find_missing_line(expected, lines):
    remaining = (" ".join(line.split()) for line in lines)
    for line in expected:
        if line.strip().removeprefix("// ") == "...":
            continue
        parts = re.split(r" ?\.\.\. ?", " ".join(line.split()))
        pattern = re.compile(r"(?<!\w)" + ".*".join(map(re.escape, parts)) + r"(?!\w)")
        if not any(pattern.search(candidate) for candidate in remaining):
            return line
    return None


def judge(step, output, status):
    if status != 0 and not any("error" in line for line in step.expected):
        return f"exited with {status}"
    missing = find_missing_line(step.expected, output.splitlines())
    return missing and f"did not print: {missing}"


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def find_broken_links(page):
    for name, anchor in LINK.findall(BLOCK.sub("", page.read_text())):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in find_anchors(target)):
            yield f"{page}: a link leads nowhere: {name}#{anchor}"


class Page:
    def __init__(self, path, project, features):
        self.path = path
        self.steps, self.faults, self.skipped = [], list(find_broken_links(path)), set()
        text = path.read_text()
        for block in BLOCK.finditer(text):
            self.read_block(block, text.count("\n", 0, block.start("body")) + 1, project, features)

    def read_block(self, block, line, project, features):
        notes = dict(re.findall(r"<!-- (\w+): (.*?) -->", block["comments"]))
        body = textwrap.dedent(block["body"])
        if absent := set(re.findall(r"[\w-]+", notes.get("requires", ""))) - features:
            self.skipped |= absent
            return
        if "from" in notes:
            source = (project / notes["from"]).read_text().splitlines()
            if missing := find_missing_line(filter(str.strip, body.splitlines()), source):
                self.faults.append(f"{self.path}:{line}: {notes['from']} does not have: {missing}")
        if "file" in notes:
            self.steps.append(Step(line, f"printf %s {shlex.quote(body)} >{notes['file']}"))
        elif block["language"] == "console":
            self.steps += parse_console(body, line)

    def run(self, folder, environment):
        # The next command still sees this one's status in $?.
        mark = f"status=$?; printf '{SEPARATOR}%d{SEPARATOR}' $status; (exit $status)"
        script = folder.with_suffix(".sh")
        script.write_text("".join(f"{step.command}\n{mark}\n" for step in self.steps))
        printed = subprocess.run(
            ["bash", script],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        ).stdout.decode(errors="replace")
        *fields, rest = printed.split(SEPARATOR)
        if len(fields) != 2 * len(self.steps):
            self.faults.append(f"{self.path}: the shell ended early\n{rest}")
        for step, output, status in zip(self.steps, fields[::2], fields[1::2], strict=False):
            if fault := judge(step, output, int(status)):
                self.faults.append(f"{self.path}:{step.line}: {step.command}\n{fault}\n{output}")


class DocFormat(lit.formats.FileBasedTest):
    def __init__(self, project, build):
        self.project, self.build = project, build

    def getTestsInDirectory(self, suite, path, lit_config, config):
        yield from super().getTestsInDirectory(suite, path, lit_config, config)
        if not path:
            yield lit.Test.Test(suite, README, config)

    def make_scratch(self, folder):
        """Paths that a reader would type at the project's root work in it too."""
        shutil.rmtree(folder, ignore_errors=True)
        for copy in (folder, folder / "docs/examples"):
            shutil.copytree(self.project / "docs/examples", copy)
        (folder / "build").mkdir()
        for name in ("include", "tools"):
            (folder / name).symlink_to(self.project / name)
        for name in ("bin", "lib", "cmake_install.cmake"):
            (folder / "build" / name).symlink_to(self.build / name)

    def execute(self, test, lit_config):
        is_readme = test.path_in_suite == README
        path = self.project / "README.md" if is_readme else Path(test.getSourcePath())
        page = Page(path, self.project, test.config.available_features)
        if page.steps:
            folder = Path(test.getExecPath() + ".tmp")
            self.make_scratch(folder)
            page.run(folder, test.config.environment)
        if page.faults:
            return lit.Test.Result(lit.Test.FAIL, "\n".join(page.faults))
        if page.skipped and not page.steps:
            return lit.Test.Result(lit.Test.UNSUPPORTED, f"needs {sorted(page.skipped)}")
        return lit.Test.Result(lit.Test.PASS)
