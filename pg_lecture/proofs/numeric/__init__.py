"""Test a step at random points, by evaluating its expression tree without SymPy's algebra."""
