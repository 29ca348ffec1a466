"""The fidelity recipe: at most n − 1 CNOTs, with angles learnt from the fidelity itself.

Its design was chosen on selection records. With unturned covariances and without the teacher's
angles, one seed of pythia-14m did worse: 0.87 on 3 qubits, and 0.78 on 4 after 67,000 records.
"""
