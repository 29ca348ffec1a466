import os

# Set before NumPy or torch is imported: on a busy machine, more threads are slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("RAYON_NUM_THREADS", "1")
