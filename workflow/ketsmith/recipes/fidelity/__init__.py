"""The fidelity recipe: at most n − 1 CNOTs, with angles learnt from the fidelity itself."""
