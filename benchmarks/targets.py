"""Time glmstab and R on the headline workloads, and print a Markdown table.

glmstab's time is the whole warm call to gs.bootstrap, with its metrics and str() of the result, divided by B. R's is
the mean over as many replicates as fit in --seconds, and at least one. They take turns three times.
"""

import numpy as np

from benchmarks.timing import chosen, figure, glmstab_ms, machine, peer_ms, print_row
from benchmarks.workloads import TARGETS

_ROUNDS = 3


def main() -> None:
    arguments = chosen(TARGETS, __doc__, seconds=2)
    print(machine(not arguments.no_r), end="\n\n")
    print_row("Name", "Workload", "B", "Peer", "Peer, ms", "glmstab, ms", "Ratio", "Target", header=True)
    for name in arguments.names:
        workload = TARGETS[name]
        data = workload.load()
        # Taking turns spreads a shared machine's slow spells over both.
        rounds = [
            (
                glmstab_ms(workload, data, arguments.seconds),
                0 if arguments.no_r else peer_ms(workload, data, arguments.seconds),
            )
            for _ in range(_ROUNDS)
        ]
        ours, theirs = np.mean(rounds, axis=0).tolist()
        peer = ratio = ""
        if not arguments.no_r:
            peer, ratio = figure(theirs), f"{figure(theirs / ours)}x{' (short)' * (theirs / ours < workload.target)}"
        about = name, workload.title, workload.B, workload.peer_name
        print_row(*about, peer, figure(ours), ratio, f"{figure(workload.target)}x")


if __name__ == "__main__":
    main()
