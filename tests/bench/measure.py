#!/usr/bin/env python3
"""Print the milliseconds that each command takes, on one line.

    measure.py wall|cpu RUNS [--pause SECONDS] COMMAND...

hyperfine runs the commands in turn, in several rounds, so that a drift in the machine's speed
falls on all of them alike. Each figure is the median of the rounds.
"""
import json
import statistics
import subprocess
import sys
import tempfile

ROUNDS = 9


def one_round(clock, runs, options, commands):
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            ["hyperfine", "--shell=none", "--style=none", "--warmup=2", "--runs", runs,
             "--export-json", report.name] + options + commands, stderr=subprocess.PIPE)
        if done.returncode:
            sys.exit(done.stderr.decode())
        return [1e3 * (result["median"] if clock == "wall" else result["user"] + result["system"])
                for result in json.load(report)["results"]]


def main(clock, runs, *commands):
    options = []
    if commands[0] == "--pause":
        options, commands = ["--prepare", "sleep " + commands[1]], commands[2:]
    rounds = [one_round(clock, runs, options, list(commands)) for _ in range(ROUNDS)]
    print(*("%.3f" % statistics.median(times) for times in zip(*rounds)))


main(*sys.argv[1:])
