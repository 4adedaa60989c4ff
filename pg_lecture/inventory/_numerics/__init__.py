"""Private numerical routines of the basestock solver, cost evaluation and learner."""
