"""Made-up logs for the screenshots, in the formats of Slurm, libomp and lscpu."""

from perftui.model.cpus import mask_of

NOTICE = "This log is made up, and none of its figures was measured.\n"


def lscpu(sockets, cores_per_socket):
    """`lscpu -p` of a machine with two CPUs a core, numbered as Linux does on x86."""
    cores = sockets * cores_per_socket
    rows = [(cpu, cpu % cores, cpu % cores // cores_per_socket) for cpu in range(2 * cores)]
    return "# CPU,Core,Socket,Node\n" + "".join(f"{cpu},{core},{socket},{socket}\n" for cpu, core, socket in rows)


def rank(host, number, local, cpus):
    """A task and its threads, one on each of `cpus`."""
    pid = 5000 + 100 * local
    return f"cpu-bind=MASK - {host}, task {number:2} {local:2} [{pid}]: mask {mask_of(cpus):#x} set\n" + "".join(
        f"OMP: host {host} pid {pid} tid {pid + thread} thread {thread} bound to OS proc set {{{cpu}}}\n"
        for thread, cpu in enumerate(cpus)
    )


def steps(count):
    return "".join(f"step {step:3}  residual {0.7**step:.3e}  dt 2.5e-04\n" for step in range(1, count + 1))


def smt_fault():
    """Eight ranks on 2 x 32 cores. Those on the second socket sit on both CPUs of four cores, and leave four idle."""
    ranks = []
    for number in range(8):
        cores = range(8 * number, 8 * number + 8)
        cpus = list(cores) if number < 4 else [cpu for core in cores[:4] for cpu in (core, core + 64)]
        ranks.append(rank("n07", number, number, cpus))
    return NOTICE + "".join(ranks) + steps(16)


def many_hosts():
    """64 hosts of four ranks. One crowds a rank onto two CPUs, and the last has only two ranks."""
    ranks = []
    for node in range(64):
        for local in range(2 if node == 63 else 4):
            cpus = list(range(16 * local, 16 * local + 16))
            cpus = [cpus[thread % 2] for thread in range(16)] if (node, local) == (17, 2) else cpus
            ranks.append(rank(f"n{node + 1:03}", 4 * node + local, local, cpus))
    return NOTICE + "".join(ranks) + steps(18)
