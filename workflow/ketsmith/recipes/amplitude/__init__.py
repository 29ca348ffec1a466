"""The amplitude recipe: a model reads the amplitudes, and learns from fresh states' fidelity.

Its design was chosen on another seed's states, with one run each and continuous angles, and runs
differed by about 0.01 by chance. These were no better on 4 qubits: other depths, widths and batch
sizes; an amplitude's size in its embedding; a second loss on Pauli expectations; and choosing the
layout by the model's own estimates. A token for each angle was worse by 0.03. Gates with three free
numbers were better by 0.01 to 0.05, but no vocabulary could hold them finely enough.
"""
