// A shared library that is not a simulation.

int plain_counter = 0;
