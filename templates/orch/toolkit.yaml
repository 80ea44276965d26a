about: The plumbing of orch itself.
# An operation of `orch corpus` that is not listed is at revision 1. Raising one reruns its steps, and with
# them all that follows, so do it exactly when the operation starts to write something else.
revisions: {}
