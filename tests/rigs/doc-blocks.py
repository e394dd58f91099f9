#!/usr/bin/env python3
"""Sort what Markdown pages show into files, for tests/system/docs.bats.

usage: doc-blocks.py OUT PAGE...

OUT/conf/PAGE-LINE   a ```conf block
OUT/sh/PAGE-LINE     a ```sh block
OUT/run/PAGE-LINE    the same again, if it needs nothing but one node
OUT/calls            PAGE-LINE and the words of each call of a program of ours, parted by tabs; also
                     from `inline code` and from transcripts
"""
import os
import re
import shlex
import sys
import textwrap
from typing import Iterator, List

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SHOWN = re.compile(r"`(nodevet(?:-gate|-pbs-install)? [^`]+)`|^ *\$ (nodevet.*)", re.MULTILINE)
OURS = re.compile(r"(/usr(/local)?/bin/)?nodevet[a-z-]*$|scripts/")
PLAIN_TOOLS = {"cat", "echo", "exit", "grep", "head", "jq", "mkdir", "rm", "tail", "touch"}
NEEDS_MORE = {"fleet", "rollout", "import-nhc", "doctor", "--sync"}
FOREIGN_PATH = re.compile(r"/usr/|/var/|/opt/")


def commands(script: str) -> Iterator[List[str]]:
    """Each simple command, without its redirections, its variables and a leading sudo."""
    script = re.sub(r"<<-? *'?(\w+)'?(.*)\n(?:.*\n)*?\s*\1\n", r"\2\n", script.replace("\\\n", ""))
    tokens = re.findall(r"""#.*|\d?[<>]+&?|[;&|()\n]+|(?:'[^']*'|"[^"]*"|[^\s;&|()<>])+""", script)
    words: List[str] = []
    for before, token in zip([""] + tokens, tokens + ["\n"]):
        if token[0] in ";&|()\n":
            if words:
                yield words
            words = []
        elif not re.match(r"#|\d?[<>]", token) and not re.match(r"\d?[<>]", before):
            if words or not re.match(r"\w+=|(sudo|do|then)$", token):
                words.append("".join(shlex.split(token)))


def needs_one_node(script: str) -> bool:
    return not FOREIGN_PATH.search(script) and all(
        words[0] in PLAIN_TOOLS
        or words[0] in ("nodevet", "nodevet-gate") and not NEEDS_MORE.intersection(words)
        for words in commands(script))


def append(out: str, name: str, text: str) -> None:
    path = os.path.join(out, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a", encoding="utf-8") as file:
        file.write(text)


def sort_page(out: str, path: str) -> None:
    with open(path, encoding="utf-8") as file:
        text = file.read()

    def place(offset: int) -> str:
        return "%s-%04d" % (os.path.basename(path), text.count("\n", 0, offset) + 1)

    scripts = [(place(m.start()), (m.group(1) or m.group(2)).replace("\n", " "))
               for m in SHOWN.finditer(text)]
    for block in FENCE.finditer(text):
        language, body, name = block.group(1), textwrap.dedent(block.group(2)), place(block.start())
        if language in ("conf", "sh"):
            append(out, language + "/" + name, body)
        if language == "sh":
            scripts.append((name, body))
            if needs_one_node(body):
                append(out, "run/" + name, body)
    for name, script in scripts:
        for words in commands(script):
            if OURS.match(words[0]):
                append(out, "calls", "\t".join([name] + words) + "\n")


for page in sys.argv[2:]:
    sort_page(sys.argv[1], page)
