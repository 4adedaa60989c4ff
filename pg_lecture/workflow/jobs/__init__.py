"""The build's jobs. Each takes the `Project` first, and returns the contents of its output files.

They are in separate modules so that an edit reruns only the jobs that import the edited file.
"""
