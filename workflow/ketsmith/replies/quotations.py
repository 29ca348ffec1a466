"""An explanation may follow a whole program and show its lines again. They add no gates."""

from ketsmith.replies.invalid import InvalidCircuit
from ketsmith.replies.languages import Language


def _shows_its_circuit(statements: list[str]) -> bool:
    return statements[-1].startswith(("print(", "return", "display(")) or ".draw(" in statements[-1]


def without_quotations(blocks: list[str], language: Language) -> list[str]:
    statements = [language.statements(block) for block in blocks]
    gates = [language.gate_statements(block) for block in blocks]
    declares = [any(language.declaration in line for line in lines) for lines in statements]
    for program in range(len(blocks)):
        if not (gates[program] and declares[program]):
            continue
        lines, later = set(statements[program]), range(program + 1, len(blocks))
        quoted = [index for index in later if lines.issuperset(statements[index])]
        others = [index for index in later if index not in quoted]
        if not quoted or any(gates[index] for index in others):
            continue
        repeating = [index for index in quoted if gates[index]]
        if repeating and declares[repeating[-1]]:
            continue  # a program of its own, such as a correction that drops or moves a gate
        repeated = [gate for index in repeating for gate in gates[index]]
        # A reply that builds in steps and shows the circuit does so after its last step too.
        finished = _shows_its_circuit(statements[program]) and not any(
            declares[index] or _shows_its_circuit(statements[index]) for index in repeating
        )
        if repeated and repeated != gates[program] and not finished:
            raise InvalidCircuit("ambiguous", "a later block may quote gates or add them again")
        return blocks[: program + 1] + [blocks[index] for index in others]
    return blocks
