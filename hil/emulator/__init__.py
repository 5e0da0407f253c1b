"""A TI board on two pseudo-terminals: its firmware's dialogue and packets, with faults on request."""
