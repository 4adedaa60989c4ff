"""For each type of environment: its adapter for `rollout`, and its default policy and recipe."""
