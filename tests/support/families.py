from ketsmith.data.random_circuits import Family

ANGLES = ["pi/5", "pi/4", "pi/3", "pi/2", "pi", "2*pi"]
GATES = ["cx", "h", "rx", "ry", "rz", "s", "t"]
FURRUTTER = Family(3, ["ccx", "cx", "h", "swap", "x", "z"], [], range(2, 13), False, True)


def thesis_family(qubits, longest=10):
    return Family(qubits, GATES, ANGLES, [qubits * k for k in range(1, longest + 1)], True, False)
