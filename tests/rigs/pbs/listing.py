"""The stand-in server's nodes: a recorded pbsnodes listing in $SERVER/nodes, edited in place."""
import os
import time
from typing import Dict

Attributes = Dict[str, str]


def path(name: str) -> str:
    return os.path.join(os.environ["SERVER"], name)


def receive(call: str) -> None:
    """Logs a call, and never answers it while $SERVER/frozen exists."""
    with open(path("calls"), "a") as calls:
        print(call, file=calls)
    while os.path.exists(path("frozen")):
        time.sleep(0.1)


def load() -> Dict[str, Attributes]:
    with open(path("nodes"), encoding="utf-8") as file:
        records = [record.splitlines() for record in file.read().strip().split("\n\n")]
    return {lines[0]: dict(line.strip().split(" = ", 1) for line in lines[1:]) for lines in records}


def show(name: str, attributes: Attributes) -> str:
    return name + "\n" + "".join("     %s = %s\n" % pair for pair in attributes.items()) + "\n"


def save(nodes: Dict[str, Attributes]) -> None:
    with open(path("nodes.new"), "w", encoding="utf-8") as file:
        file.writelines(show(*item) for item in nodes.items())
    os.rename(path("nodes.new"), path("nodes"))


def add(name: str, host: str) -> None:
    """The server makes an empty vnode for each name in a hook's change that it does not have."""
    nodes = load()
    if name not in nodes:
        save({**nodes, name: {"Mom": host, "state": "free", "resources_available.host": host,
                              "resources_available.ncpus": "0"}})


def change(name: str, offline: object = None, **texts: str) -> None:
    """Sets or clears the offline bit unless it is None.  An empty text removes its attribute."""
    nodes = load()
    node = nodes[name]
    if offline is not None:
        words = [word for word in node["state"].split(",") if word not in ("free", "offline")]
        node["state"] = ",".join(words + ["offline"] * bool(offline)) or "free"
    node.update(texts)
    nodes[name] = {key: value for key, value in node.items() if value}
    save(nodes)
