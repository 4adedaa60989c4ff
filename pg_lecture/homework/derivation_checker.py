"""Grading of a derivation: its statement, the proof and size of each step, and partial credit."""

from typing import Any

from pg_lecture import proofs
from pg_lecture.homework.exercise import Exercise
from pg_lecture.homework.result import Result, Status
from pg_lecture.homework.step_count import count_nontrivial_steps, is_rearrangement
from pg_lecture.homework.step_size import explain_large_step

MAX_PARTIAL_CREDIT = 0.5  # a proved step need not lead towards the goal
DEFAULT_STEP_COUNT = 2  # of nontrivial steps, for a question without STEPS


def check_derivation(exercise: Exercise, proof: Any, reading_errors: str = "") -> Result:
    """Grade `proof`. If it fails, the nontrivial steps before the failure earn partial credit."""
    solution = exercise.namespace["proof"]
    if reading_errors and not proof.steps:
        return Result(Status.ERROR, 0, reading_errors)
    if reason := _explain_invalid_statement(proof, solution):
        return Result(Status.WRONG, 0, reason)
    report, status = proofs.check(proof), Status.WRONG
    model_step_count = count_nontrivial_steps(solution.lines)
    min_step_count = min(exercise.namespace.get("STEPS", DEFAULT_STEP_COUNT), model_step_count)
    for number, outcome in enumerate(report.steps, 1):
        step, lines = outcome.step, proof.lines[:number]
        if step.assumed:
            failure = "is assumed. Every step must be proved."
        elif any(statement.source for statement in step.cited_statements):
            failure = "cites a derivation. Write out its steps, or cite proofs.facts."
        elif outcome.status != proofs.Status.PROVED:
            failure = f"is not proved.\n{report}"
            status = Status.TIMEOUT if report.timed_out and not report.refuted else status
        elif advice := explain_large_step(proof, number - 1, solution):
            failure = f"is too large. {advice}"
        elif (
            is_rearrangement(step.right, solution.lines[-1])
            and count_nontrivial_steps([*lines, step.right]) < min_step_count
        ):
            failure = (
                f"is too large. Split it: {min_step_count} steps must do more than rearrange a"
                " line. For example, apply one rule of differentiation at a time."
            )
        else:
            continue
        reason = f"Step {number} (line {step.line}) {failure}"
        break
    else:
        lines = proof.lines
        if reading_errors:
            reason, status = reading_errors, Status.ERROR
        elif not _is_goal(lines[-1], solution):
            reason = "The last line differs from the starter's `goal`."
        elif not report.proved:
            reason = f"The checker does not prove the derivation.\n{report}"
        else:
            return Result(Status.RIGHT, 1, f"All {len(proof.steps)} steps are proved.")
    hint_count = count_nontrivial_steps(solution.lines[: exercise.hint_step_count + 1])
    progress = (count_nontrivial_steps(lines) - hint_count) / max(model_step_count - hint_count, 1)
    return Result(status, MAX_PARTIAL_CREDIT * min(max(progress, 0), 1), reason)


def _explain_invalid_statement(proof: Any, solution: proofs.Derivation) -> str | None:
    if not isinstance(proof, proofs.Derivation):
        return "The file has no Derivation `proof`."
    if not proof.steps:
        return "The derivation has no steps yet."
    if proof.start != solution.start:
        return "The first line or its symbols were changed."
    if set(proof.given) != set(solution.given):
        return "The hypotheses were changed."
    if proof.relation not in ("=", solution.relation):
        return f"The steps show {proof.relation}, but the exercise asks for {solution.relation}."
    return None


def _is_goal(line: Any, solution: proofs.Derivation) -> bool:
    """Return whether `line` is the last line of `solution`, or provably a rearrangement of it."""
    if line == (goal := solution.lines[-1]):
        return True
    step = proofs.Derivation("The goal", line, given=solution.given).equals(goal, "algebra")
    return is_rearrangement(line, goal) and proofs.check(step).proved
