"""The exercises in questions/, their starter files, and the grading of answers."""
