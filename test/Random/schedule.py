"""Runs asynchronous work as late as it may run, which is when a wrong plan shows."""

import re

EXECUTE = re.compile(r"( *)(%\w+) = async\.execute(?: \[(.*)\])? \{")
AWAIT = re.compile(r" *async\.await (%\w+) ")


def defer_work(lines):
    """Moves the body of each async.execute in printed IR to the first wait that needs it."""
    lines, pending, output = iter(lines), {}, []

    def finish(token):
        dependencies, body = pending.pop(token, ([], []))
        for dependency in dependencies:
            finish(dependency)
        output.extend(body)

    for line in lines:
        if start := EXECUTE.fullmatch(line):
            indent, token, dependencies = start.groups("")
            body = defer_work(iter(lines.__next__, indent + "}"))
            region = ["scf.execute_region {", *body[:-1], "scf.yield", "}"]
            pending[token] = (dependencies.split(", "), region)
        elif wait := AWAIT.match(line):
            finish(wait[1])
        else:
            output.append(line)
    return output
