#!/usr/bin/env python3
"""Kill COUNT runs of nodevet at random instants, beside tight loops of readers.

Runs alternate between a config that passes and one that fails, so a reader may see either, but
nothing else. One reader has only the first copy, so that the second cannot hide a torn one.
"""
import json
import os
import random
import subprocess
import sys
import threading
import time

FAILURE = b"ERROR nodevet: file /no/such/file: "
FIRST_COPY_ONLY = dict(os.environ, NODEVET_STATE_DIR="/nonexistent")


def gate_is_right(environment):
    gate = subprocess.run(["nodevet-gate"], stdout=subprocess.PIPE, env=environment)
    return (gate.returncode, gate.stdout[:len(FAILURE)]) in ((0, b""), (2, FAILURE))


def status_is_right():
    status = subprocess.run(["nodevet", "status", "--format", "json"], stdout=subprocess.PIPE,
                            env=FIRST_COPY_ONLY)
    result = json.loads(status.stdout)
    return (result["verdict"], len(result["checks"])) in (("ok", 100), ("fail", 101))


def main(count):
    passing = "max_age = 1h\n" + "".join("file %s {}\n" % ("/." * n) for n in range(1, 101))
    for name, text in (("pass.conf", passing), ("fail.conf", passing + "file /no/such/file {}")):
        with open(name, "w") as config:
            config.write(text)
    subprocess.run(["nodevet", "run", "-c", "pass.conf"], check=True)

    answers = []
    done = threading.Event()

    def read(is_right):
        while not done.is_set():
            try:
                answers.append(is_right())
            except ValueError:
                answers.append(False)

    readers = [threading.Thread(target=read, args=(is_right,), daemon=True) for is_right in (
        lambda: gate_is_right(None), lambda: gate_is_right(FIRST_COPY_ONLY), status_is_right)]
    for reader in readers:
        reader.start()

    # The window follows the machine's speed, so that kills fall all over a run, its end too.
    chance = random.Random(1)
    window, killed, finished = 0.01, 0, 0
    while killed < count:
        run = subprocess.Popen(["nodevet", "run", "-c", chance.choice(["pass.conf", "fail.conf"])])
        time.sleep(chance.uniform(0, window))
        run.kill()
        if run.wait() == -9:
            killed, window = killed + 1, window * 1.02
        else:
            answers.append(run.returncode == 0)
            finished, window = finished + 1, window * 0.94
    done.set()
    for reader in readers:
        reader.join()
    print("%d killed, %d finished, %d answers, %d wrong"
          % (killed, finished, len(answers), answers.count(False)))


main(int(sys.argv[1]))
