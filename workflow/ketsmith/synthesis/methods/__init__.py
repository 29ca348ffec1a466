"""Ways to find circuits. Each module has `circuits(problem)`, as `synthesis.problem` describes."""
