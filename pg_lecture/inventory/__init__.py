"""Basestock inventory control (section 12.3): exact levels, learned levels, and their cost."""

from pg_lecture.inventory.costing import cost
from pg_lecture.inventory.learner import Learned, learn
from pg_lecture.inventory.problem import Problem
from pg_lecture.inventory.recursion import Solution, myopic_levels, solve

__all__ = ["Learned", "Problem", "Solution", "cost", "learn", "myopic_levels", "solve"]
