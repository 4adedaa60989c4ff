"""Citations of standard facts and other derivations, and the proofs that they justify a step."""
