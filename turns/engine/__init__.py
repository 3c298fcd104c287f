"""The engine turns a planner's proposals into recorded steps.

    submit -> due -> claim -> planner proposes -> gate -> commit intent -> run -> commit outcome
                                                   '-> ask for approval, and release the turn

A worker *claims* a due turn and holds its *lease*. The `driver` then calls a planner, a plain
function over `steps`. Each time a turn resumes, its planner starts from the top and is answered
from the rows, so nothing that matters lives in a process.

A worker writes only through the `journal`, which locks the turn and checks the lease first. People
write through `turns.actions`, under the same lock. Both append to the same chain of `events`, so a
worker that finds the chain longer than it left it reads the rows again before it decides anything.

No transaction is open while a tool or a model is called. When a planner must stop (to wait, or
because the turn was cancelled), the engine raises one of the `interrupts` through it.
"""
