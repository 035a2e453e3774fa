"""From a true quantity to a voltage: scaling, the error model and faults."""
