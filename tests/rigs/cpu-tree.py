#!/usr/bin/env python3
"""Write the /sys/devices/system/{cpu,node} of an imagined machine, with a NUMA node a socket."""

import argparse
import shutil
from pathlib import Path
from typing import Iterable, List


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")


def mask(cpus: Iterable[int]) -> str:
    digits = "%x" % sum(1 << cpu for cpu in cpus)
    digits = digits.zfill(-(-len(digits) // 8) * 8)
    return ",".join(digits[at:at + 8] for at in range(0, len(digits), 8))


def listing(numbers: Iterable[int]) -> str:
    runs: List[List[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(low) if low == high else "%d-%d" % (low, high) for low, high in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    for count in "sockets", "cores", "threads":
        parser.add_argument(count, type=int, help="in each of the level above")
    parser.add_argument("--offline", type=int, nargs="*", default=[])
    parser.add_argument("--smt", default="on", help="what smt/control says")
    parser.add_argument("--memory", type=int, nargs="*", help="GiB a node; extras have no CPUs")
    args = parser.parse_args()

    # As on x86, the first thread of every core comes before any second one.
    all_cores = args.sockets * args.cores
    present = range(all_cores * args.threads)
    online = [cpu for cpu in present if cpu not in args.offline]

    def in_socket(socket: int) -> List[int]:
        return [cpu for cpu in online if cpu % all_cores // args.cores == socket]

    for old in [*args.root.glob("cpu/cpu[0-9]*"), *args.root.glob("node/node[0-9]*")]:
        shutil.rmtree(str(old))
    for cpu in present:
        folder = args.root / "cpu" / ("cpu%d" % cpu)
        write(folder / "online", str(int(cpu in online)))
        if cpu in online:
            socket, core = divmod(cpu % all_cores, args.cores)
            siblings = set(present[cpu % all_cores::all_cores]) - set(args.offline)
            write(folder / "topology/physical_package_id", str(socket))
            write(folder / "topology/core_id", str(core))
            write(folder / "topology/core_siblings", mask(in_socket(socket)))
            write(folder / "topology/thread_siblings", mask(siblings))
    write(args.root / "cpu/online", listing(online))
    write(args.root / "cpu/present", listing(present))
    write(args.root / "cpu/possible", listing(present))
    write(args.root / "cpu/smt/control", args.smt)

    memory = args.memory or [64] * args.sockets
    for node, size in enumerate(memory):
        folder = args.root / "node" / ("node%d" % node)
        write(folder / "cpumap", mask(in_socket(node)))
        write(folder / "meminfo", "Node %d MemTotal:       %d kB" % (node, size << 20))
    write(args.root / "node/online", listing(range(len(memory))))


if __name__ == "__main__":
    main()
