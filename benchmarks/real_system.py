"""A split ResNet18 really running: a process for each stage, joined by paced local sockets."""

import os
import queue
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import nn

from sim.hardware.resnet import resnet18

RATE_BPS = 200e6
CHUNK_BYTES = 32_768
TIMEOUT_S = 60
BLOCKS = 12


class Batching(NamedTuple):
    """Triton's two settings."""

    most: int = 1
    wait_s: float = 0.0


class Span(NamedTuple):
    """One task's computation in one process, which it shares with the rest of its batch."""

    started_s: float
    finished_s: float
    cpu_s: float
    batch: int


class Stage:
    """The blocks between two cuts, numbered as in ResNet18's profile, on a core of their own."""

    def __init__(self, core: int, cuts: tuple[int, int], side: int, largest_batch: int) -> None:
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        if hasattr(os, "sched_setaffinity"):
            cores = sorted(os.sched_getaffinity(os.getppid()))
            os.sched_setaffinity(0, {cores[core % len(cores)]})
        model: Any = resnet18().eval()
        residual = [block for stage in model[4:8] for block in stage]
        blocks = [model[:3], model.maxpool, *residual, model[8:10], model.fc]
        self.cuts, self._blocks = cuts, nn.Sequential(*blocks[slice(*cuts)])
        image = torch.randint(256, (1, 3, side, side), dtype=torch.uint8)
        self.example = nn.Sequential(*blocks[: cuts[0]])(image / 255) if cuts[0] else image
        self.spans: list[Span] = []
        for size in [*range(1, largest_batch + 1)] * 3:
            self.compute([self.example] * size)
        self.spans.clear()

    def compute(self, inputs: Sequence[torch.Tensor]) -> torch.Tensor:
        started_s, cpu_s = time.monotonic(), time.thread_time()
        tensor = torch.cat(list(inputs)) if len(inputs) > 1 else inputs[0]
        if self._blocks:
            tensor = self._blocks(tensor if self.cuts[0] else tensor / 255)
        cpu_s = (
            time.thread_time() - cpu_s
        )  # A system call, in which the core can be lost: so first.
        self.spans += [Span(started_s, time.monotonic(), cpu_s, len(inputs))] * len(inputs)
        return tensor


def sleep_until(moment_s: float) -> None:
    time.sleep(max(moment_s - time.monotonic(), 0))


@contextmanager
def sending(link: socket.socket | None, tasks: int) -> Iterator[queue.SimpleQueue[torch.Tensor]]:
    """Once the next stage is warm, a queue whose tensors go to it at the link's rate."""
    ready: queue.SimpleQueue[torch.Tensor] = queue.SimpleQueue()
    if link is None:
        yield ready
        return

    def send_all() -> None:
        for _ in range(tasks):
            payload = ready.get(timeout=TIMEOUT_S).numpy().data.cast("B")
            started_s = time.monotonic()
            for first in range(0, len(payload), CHUNK_BYTES):
                chunk = payload[first : first + CHUNK_BYTES]
                sleep_until(started_s + (first + len(chunk)) * 8 / RATE_BPS)
                link.sendall(chunk)

    link.settimeout(TIMEOUT_S)
    link.recv(1)
    sender = threading.Thread(target=send_all, daemon=True)
    sender.start()
    yield ready
    sender.join()


def batches_received(
    link: socket.socket, like: torch.Tensor, tasks: int, batching: Batching
) -> Iterator[list[torch.Tensor]]:
    """Each time that the worker is free: a full batch, or less once the oldest has waited."""
    waiting: deque[tuple[float, torch.Tensor]] = deque()
    arrived = threading.Condition()

    def receive_all() -> None:
        with link.makefile("rb") as stream:
            for _ in range(tasks):
                payload = bytearray(like.nbytes)
                if stream.readinto(payload) < like.nbytes:
                    raise ConnectionError("the stage before stopped sending")
                tensor = torch.frombuffer(payload, dtype=like.dtype).view(like.shape)
                with arrived:
                    waiting.append((time.monotonic(), tensor))
                    arrived.notify()

    link.settimeout(TIMEOUT_S)
    threading.Thread(target=receive_all, daemon=True).start()
    link.sendall(b"!")
    left = tasks
    while left:
        with arrived:
            if not arrived.wait_for(lambda: waiting, TIMEOUT_S):
                raise TimeoutError("the stage before stopped sending")
            patience_s = waiting[0][0] + batching.wait_s - time.monotonic()
            arrived.wait_for(lambda: len(waiting) >= batching.most, patience_s)
            batch = [waiting.popleft()[1] for _ in range(min(len(waiting), batching.most))]
        left -= len(batch)
        yield batch


def run_terminal(
    link: socket.socket, cut: int, side: int, arrivals_s: np.ndarray
) -> tuple[float, list[Span]]:
    """Gives the time at which the arrivals began, and when each task was computed."""
    stage = Stage(0, (0, cut), side, 1)
    with sending(link, len(arrivals_s)) as ready:
        origin_s = time.monotonic()
        for arrival_s in arrivals_s:
            sleep_until(origin_s + arrival_s)
            ready.put(stage.compute([stage.example]))
    return origin_s, stage.spans


def run_server(
    links: tuple[socket.socket, socket.socket | None],
    core: int,
    cuts: tuple[int, int],
    side: int,
    tasks: int,
    batching: Batching,
) -> list[Span]:
    stage = Stage(core, cuts, side, batching.most)
    with sending(links[1], tasks) as ready:
        for batch in batches_received(links[0], stage.example, tasks, batching):
            for output in stage.compute(batch):
                ready.put(output)
    return stage.spans


def really(
    pools: Sequence[ProcessPoolExecutor],
    cuts: Sequence[int],
    side: int,
    arrivals_s: np.ndarray,
    batching: Batching,
) -> pd.DataFrame:
    """A row for each task: its latency, its computing times, and the CPU time within those."""
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        near, far = [], []
        for _ in cuts:
            near.append(stack.enter_context(socket.create_connection(listener.getsockname())))
            near[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            far.append(stack.enter_context(listener.accept()[0]))
        terminal = pools[0].submit(run_terminal, near[0], cuts[0], side, arrivals_s)
        stages = zip(
            zip(far, [*near[1:], None], strict=True), pairwise([*cuts, BLOCKS]), strict=True
        )
        servers = [
            pools[tier].submit(run_server, links, tier, ends, side, len(arrivals_s), batching)
            for tier, (links, ends) in enumerate(stages, start=1)
        ]
        origin_s, spans = terminal.result()
        head, *tails = map(pd.DataFrame, (spans, *(server.result() for server in servers)))
    return pd.DataFrame(
        {
            "latency_s": tails[-1].finished_s - origin_s - arrivals_s,
            "terminal_s": head.finished_s - head.started_s,
            "server_s": sum(tail.finished_s - tail.started_s for tail in tails),
            "cpu_s": sum(stage.cpu_s for stage in (head, *tails)),
            "batch": tails[-1].batch,
        }
    )
