"""The stepwise generator for unitaries, which undoes one gate at a time until none is left."""
