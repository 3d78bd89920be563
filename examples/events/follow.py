"""Prints who comes and goes, with nothing but pyzmq.

python3 examples/events/follow.py /var/run/salt/master/muster/events.ipc
"""

import json
import os
import sys

import zmq


def main(socket_path: str) -> None:
    # A socket's path may have 107 bytes at most, so it is opened from its own folder.
    os.chdir(os.path.dirname(os.path.abspath(socket_path)))
    subscriber = zmq.Context().socket(zmq.SUB)
    subscriber.subscribe("muster/presence/")
    subscriber.connect(f"ipc://{os.path.basename(socket_path)}")
    while True:
        _tag, body, _cursor = subscriber.recv_multipart()
        data = json.loads(body)
        if "_stamp" not in data:
            # No stored event lacks it. This is the master saying that some were missed.
            print(data["message"], file=sys.stderr, flush=True)
            continue
        print(data["id"], data["change"], data["reason"], flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
