"""The Heisenberg chain, on which the variational algorithms are tried."""

import numpy as np
from numpy.typing import ArrayLike
from qiskit.quantum_info import SparsePauliOp

from ketsmith.errors import KetsmithError


def heisenberg(sites: int = 4, couplings: ArrayLike = 1, fields: ArrayLike = 0) -> SparsePauliOp:
    """The open chain Σ (Jx·XX + Jy·YY + Jz·ZZ) + Σ h·Z, in Pauli operators.

    `couplings` is one number or (Jx, Jy, Jz), and `fields` one number or one for each site.
    """
    if np.size(couplings) not in (1, 3) or np.size(fields) not in (1, sites):
        raise KetsmithError(f"give 1 or 3 couplings, and 1 or {sites} fields.")
    bonds = zip(("XX", "YY", "ZZ"), np.broadcast_to(couplings, 3), strict=True)
    terms = [(pair, [site, site + 1], j) for pair, j in bonds for site in range(sites - 1)]
    terms += [("Z", [site], h) for site, h in enumerate(np.broadcast_to(fields, sites))]
    return SparsePauliOp.from_sparse_list(terms, sites)


def ground_energy(hamiltonian: SparsePauliOp) -> float:
    return float(np.linalg.eigvalsh(hamiltonian.to_matrix())[0])
