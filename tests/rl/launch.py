"""Real processes, with the variables that torchrun sets. They are forks of one that has imported torch already."""

import multiprocessing
import os
import socket
import sys

from tests.rl.common import RUNTIME

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
_SLOW_IMPORTS = ["skillspec.reference_impl.rl.run", "transformers.models.llama.modeling_llama", "peft"]


def launch(processes, function, *args, env=()):
    """Call the function in each process, and return their exit statuses."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_SLOW_IMPORTS)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    shared = {**LOOPBACK, **address, "WORLD_SIZE": str(processes), **dict(env)}
    started = [
        context.Process(target=_call, args=({**shared, "RANK": str(rank), "LOCAL_RANK": str(rank)}, function, args))
        for rank in range(processes)
    ]
    try:
        for each in started:
            each.start()
        for each in started:
            each.join(300)
        return [each.exitcode for each in started]
    finally:
        for each in started:
            if each.is_alive():
                each.kill()


def train(*options):
    from skillspec.reference_impl.cli import main

    return main(["train", *RUNTIME, *options])


def _call(env, function, args):
    os.environ.update(env)
    sys.exit(function(*args))
