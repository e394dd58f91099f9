"""Stands in for pbs_rstat, pbs_rsub and pbs_rdel: reservations.py COMMAND ARGUMENT...

$SERVER/reservations is the listing.  A new one is the first recorded one, with other values.
"""
import os
import re
import sys
import time

import listing

RECORDED = os.path.join(os.path.dirname(__file__), "recorded", "openpbs-pbs_rstat-f")


def shown_time(typed: str) -> str:
    return time.strftime("%a %b %d %H:%M:%S %Y", time.strptime(typed, "%Y%m%d%H%M.%S"))


def new_record(number: int, *arguments: str) -> str:
    if os.path.exists(listing.path("refuse")):
        sys.exit("pbs_rsub: Bad effective UID for reservation")
    first_host = arguments.index("--hosts") + 1
    options = dict(zip(arguments[:first_host:2], arguments[1:first_host:2]))
    chunks = ["host=%s:ncpus=2" % host for host in arguments[first_host:]]
    with open(RECORDED) as file:
        record = file.read().split("\n\n")[0] + "\n\n"
    for start, value in (("Resv ID: ", "M%d.srv" % number), ("Reserve_Name = ", options["-N"]),
                         ("reserve_start = ", shown_time(options["-R"])),
                         ("reserve_end = ", shown_time(options["-E"])),
                         ("Resource_List.select = ", "+".join(chunks))):
        record = re.sub("(?m)^%s.*" % start, start + value, record)
    return record


def main(command: str, *arguments: str) -> None:
    listing.receive(" ".join((command,) + arguments))
    with open(listing.path("reservations"), "a+") as file:
        file.seek(0)
        text = file.read()
        if command == "pbs_rstat":
            print(text, end="")
        elif command == "pbs_rsub":
            numbers = map(int, re.findall(r"(?m)^Resv ID: .(\d+)", text))
            file.write(new_record(max(numbers, default=0) + 1, *arguments))
        else:
            file.truncate(0)
            file.write(re.sub("Resv ID: %s\n(.+\n)+\n" % re.escape(arguments[0]), "", text))


main(*sys.argv[1:])
