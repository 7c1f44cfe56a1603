"""The parts of the speed benchmark, a module for each kind of wait."""
