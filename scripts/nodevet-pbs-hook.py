"""The PBS hook for execjob_begin, execjob_end and exechost_startup.

It asks nodevet-gate.  On an unhealthy host it offlines every vnode, and sends a starting job
back to the queue.  It never onlines one.  nodevet-pbs-install puts it in place.
"""
import contextlib
import os
import select
import time

import pbs

# The mom waits for this at every job's start, and typing, subprocess and signal are slow to load.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Dict, Iterator, List, Optional, Tuple
SIGKILL = 9

GATE = "/usr/bin/nodevet-gate"
WAY_BACK = ""  # nodevet doctor reads what the installer was told
STATE_DIR = os.environ.get("NODEVET_STATE_DIR", "/run/nodevet")
DEADLINE_S = 2.0
NO_VERDICT = "ERROR nodevet: no verdict"

# These, and the files below, are shared with src/scheduler/, which undoes what this does.
OUR_PREFIXES = ("nodevet:", "nodevet-hold:", "nodevet-rollout:")
KEPT_MARK = " | was: "
SERVER_PREFIX = "node down: "

VNODES_FILE = os.path.join(STATE_DIR, "pbs-vnodes")
VNODES_HEADER = "nodevet-pbs-vnodes 1"
OFFLINED_FOLDER = os.path.join(STATE_DIR, "pbs-offlined")
NO_COMMENT_FLAG = os.path.join(STATE_DIR, "offlined-without-comment")  # for `fleet sync`


class Vnode:
    def __init__(self, offline: bool, comment: str) -> None:
        self.offline = offline
        # On an offline vnode, such words may be an admin's.
        self.comment = "" if comment.startswith(SERVER_PREFIX) and not offline else comment


def printable(text: str) -> str:
    """The mom drops all of a hook's changes when one holds a newline."""
    return "".join(c if c.isprintable() else " " for c in text)


def log(message: str) -> None:
    with contextlib.suppress(SystemError):  # OpenPBS 23.06.06, built on Python 3.10 or later
        pbs.logmsg(pbs.LOG_WARNING, "nodevet hook: " + printable(message))


def run_until_deadline(work: "Callable[[int], None]") -> "Tuple[int, str, bool]":
    """Forks, and gives the child a pipe.  Returns its id, what it wrote, and whether it ended."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            work(writer)
        finally:
            os._exit(127)
    os.close(writer)
    deadline = time.monotonic() + DEADLINE_S
    received, ended = b"", False
    while not ended and select.select([reader], [], [], max(deadline - time.monotonic(), 0))[0]:
        piece = os.read(reader, 65536)
        received, ended = received + piece, not piece
    os.close(reader)
    return child, received.decode(errors="replace"), ended


def call_gate(*options: str) -> "Optional[str]":
    """Its line, which is empty for a healthy node.  None if it is slow: it is left to finish."""
    def become_gate(writer: int) -> None:
        os.setsid()
        os.dup2(writer, 1)
        os.execv(GATE, [GATE, *options])

    gate, line, ended = run_until_deadline(become_gate)
    if not ended:
        return None
    if not line and os.waitpid(gate, 0)[1] != 0:
        raise RuntimeError(GATE + " is missing, or failed without a reason")
    return line


def find_fault() -> "Optional[str]":
    """The reason to stay out of service, or None."""
    line = call_gate()
    if line is None:
        raise TimeoutError(GATE + " did not answer")
    if line.startswith(NO_VERDICT):  # or cron dying on every node would empty the cluster
        rescued = call_gate("--rescue")
        line = line if rescued is None else rescued
    return printable(line[len("ERROR "):]).strip() if line.startswith("ERROR ") else None


def short_name(host: str) -> str:
    return host.split(".")[0]


def remember_vnodes(names: "List[str]") -> None:
    """Only the startup event lists idle ones, and asking the server costs it every node."""
    host = short_name(pbs.get_local_nodename())
    with contextlib.suppress(OSError):
        os.makedirs(STATE_DIR, exist_ok=True)
        with open(VNODES_FILE + ".new", "w") as file:
            file.write(VNODES_HEADER + "\n" + "".join("%s %s\n" % (host, name) for name in names))
        os.rename(VNODES_FILE + ".new", VNODES_FILE)


def remembered_vnodes() -> "List[str]":
    try:
        with open(VNODES_FILE) as file:
            lines = file.read().splitlines()
    except (OSError, ValueError):
        return []
    return [line.partition(" ")[2] for line in lines[1:]] if lines[:1] == [VNODES_HEADER] else []


def mark_of(name: str) -> str:
    """While this file is empty, an offline that has no comment is known as a fault's."""
    return os.path.join(OFFLINED_FOLDER, short_name(pbs.get_local_nodename()), name)


def remember_offlined(name: str) -> None:
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(mark_of(name)), exist_ok=True)
        for path in (mark_of(name), NO_COMMENT_FLAG):
            open(path, "a").close()


def is_anothers(name: str, vnode: Vnode) -> bool:
    if not vnode.offline:
        return False
    if not vnode.comment:
        return not os.path.exists(mark_of(name)) or os.path.getsize(mark_of(name)) > 0
    return not vnode.comment.startswith("nodevet:")


def local_vnodes_of_job(job: "pbs.job") -> "List[str]":
    """exec_host "a/0+b/0" and exec_vnode "(a[0]:ncpus=1+a[1]:ncpus=1)+(b:ncpus=1)" pair up."""
    here = short_name(pbs.get_local_nodename()).lower()
    chunks = str(job.exec_vnode).strip("()").split(")+(")
    return [part.split(":")[0]
            for host, chunk in zip(str(job.exec_host).split("+"), chunks)
            if short_name(host.split("/")[0]).lower() == here
            for part in chunk.split("+")]


def ask_server(names: "List[str]", are_all: bool) -> "Iterator[pbs.vnode]":
    """The named vnodes first, so that a search that runs out of time still yields those."""
    server = pbs.server()
    known = [vnode for vnode in map(server.vnode, names) if vnode is not None]
    yield from known
    if are_all or not known:
        return
    if (len(known) > 1 or not known[0].resources_available["ncpus"]
            or server.vnode(known[0].name + "[0]") is not None):
        yield from (vnode for vnode in server.vnodes() if str(vnode.Mom) == str(known[0].Mom))


def read_vnodes(names: "List[str]", are_all: bool) -> "Dict[str, Vnode]":
    """What the server says in time.  Only a process of its own can be stopped in that call."""
    def write_vnodes(writer: int) -> None:
        for vnode in ask_server(names, are_all):
            line = "%s\t%d\t%s\n" % (vnode.name, int(vnode.state) & int(pbs.ND_OFFLINE),
                                     printable(str(vnode.comment or "")))
            os.write(writer, line.encode())

    child, text, _ = run_until_deadline(write_vnodes)
    os.kill(child, SIGKILL)
    records = (line.split("\t") for line in text.split("\n")[:-1])
    return {name: Vnode(offline != "0", comment) for name, offline, comment in records}


def comment_for(reason: str, old: str) -> str:
    """A site's remark on a working vnode rides along, and comes back at the release."""
    if old.startswith(OUR_PREFIXES):
        old = old.partition(KEPT_MARK)[2]
    return reason + KEPT_MARK + old if old else reason


def offline_host(event: "pbs.event", reason: str) -> None:
    names = remembered_vnodes()
    are_all = len(names) > 1  # the mom's start does not show those that another hook makes
    names.append(pbs.get_local_nodename())
    at_startup = event.type == pbs.EXECHOST_STARTUP
    names += event.vnode_list if at_startup else local_vnodes_of_job(event.job)
    names = sorted(set(names))
    found = read_vnodes(names, are_all)
    for name in sorted(set(names) | set(found)):
        old = found.get(name)
        if old and is_anothers(name, old):
            continue
        if name not in event.vnode_list:
            event.vnode_list[name] = pbs.vnode(name)
        event.vnode_list[name].state = pbs.ND_OFFLINE
        if old:
            event.vnode_list[name].comment = comment_for(reason, old.comment)
        else:
            remember_offlined(name)
    log(reason + ("" if found else "; no comment is set, since the server is silent"))


def handle(event: "pbs.event") -> "Optional[str]":
    """Returns the reason to turn a job away, once the host is sure to go offline."""
    if event.type == pbs.EXECHOST_STARTUP:
        remember_vnodes(list(event.vnode_list))
    reason = find_fault()
    if reason is None:
        if event.type == pbs.EXECJOB_BEGIN:  # so the host is back in service
            with contextlib.suppress(OSError):
                os.unlink(NO_COMMENT_FLAG)
        return None
    offline_host(event, reason)
    if event.type != pbs.EXECJOB_BEGIN:
        return None
    # PBS holds a job at its 21st attempt, and a wide fault can make that many hosts refuse it.
    event.job.run_count = max(int(event.job.run_count) - 1, 0)
    return reason


def main() -> None:
    event = pbs.event()
    os.umask(0o022)
    try:
        refusal = handle(event)
    except Exception as error:  # PBS takes an exception for a reject, and holds the job in the end
        log("accepting in spite of %s: %s" % (type(error).__name__, error))
        refusal = None
    if refusal:
        event.reject(refusal)
    event.accept()


main()
