"""A device's errors, as channels in the circuit that the device runs."""
