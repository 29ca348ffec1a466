"""Ways to find circuits. Each is one module or folder, and a record in `registry`."""
