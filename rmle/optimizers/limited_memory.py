"""L-BFGS-B as Byrd, Lu, Nocedal and Zhu published it (SIAM J. Sci. Comput. 16, 1995).

scipy has the 2011 revision, which leaves R's path as soon as a step meets a bound.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.optimizers.problem import EPSILON, Control, Problem, Search
from rmle.optimizers.wolfe import Trial, wolfe_search

_LONGEST_STEP = 1e10
_SMALL_GRADIENT = 0, "CONVERGENCE: NORM OF PROJECTED GRADIENT <= PGTOL"
_SMALL_REDUCTION = 0, "CONVERGENCE: REL_REDUCTION_OF_F <= FACTR*EPSMCH"
_ITERATION_LIMIT = 1, "NEW_X"
_FAILED_SEARCH = 52, "ERROR: ABNORMAL_TERMINATION_IN_LNSRCH"


class _CompactHessian:
    """`theta I - W K⁻¹ W'`, the BFGS matrix of the remembered steps and changes of gradient."""

    def __init__(self, pairs: deque[tuple[Floats, Floats]], size: int) -> None:
        steps = np.reshape([pair[0] for pair in pairs], (-1, size))
        changes = np.reshape([pair[1] for pair in pairs], (-1, size))
        products = steps @ changes.T
        self.theta = changes[-1] @ changes[-1] / products[-1, -1] if pairs else 1.0
        self.w = np.vstack([changes, self.theta * steps]).T
        count, below = len(pairs), np.tril(products, -1)
        self.k = np.empty((2 * count, 2 * count))
        self.k[:count, :count], self.k[:count, count:] = -np.diag(np.diag(products)), below.T
        self.k[count:, :count], self.k[count:, count:] = below, self.theta * steps @ steps.T

    def cauchy_point(
        self, x: Floats, gradient: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Mask]:
        """The model's first minimum along the projected gradient, and who is free there."""
        wall = np.where(gradient < 0, upper, lower)
        held = ((x <= lower) & (gradient >= 0)) | ((x >= upper) & (gradient <= 0))
        direction = np.where(held, 0.0, -gradient)
        arrivals = np.where(direction == 0, math.inf, (wall - x) / direction)
        middle, point = np.linalg.inv(self.k), x.copy()
        heading = self.w.T @ direction
        travelled = np.zeros_like(heading)
        slope = -direction @ direction
        bend = -self.theta * slope - heading @ middle @ heading
        least_bend, time = EPSILON * bend, 0.0
        for i in np.argsort(arrivals, kind="stable"):
            wait = arrivals[i] - time
            if not wait <= -slope / bend or math.isinf(wait):
                break
            time, g, row = arrivals[i], gradient[i], middle @ self.w[i]
            travelled += wait * heading
            slope += wait * bend + g * (g + self.theta * (wall[i] - x[i]) - row @ travelled)
            bend -= g * (self.theta * g + 2 * row @ heading + g * row @ self.w[i])
            bend = max(bend, least_bend)
            heading += g * self.w[i]
            point[i], direction[i], held[i] = wall[i], 0.0, True
        return point + (time + max(0.0, -slope / bend)) * direction, ~held

    def newton_step(self, gradient: Floats, shift: Floats, free: Mask) -> Floats:
        """The step to the model's minimum over `free`, from a point `shift` away from its base."""
        w = self.w[free]
        pull = -(gradient + self.theta * shift)[free]
        pull += w @ np.linalg.solve(self.k, self.w.T @ shift)
        inner = np.linalg.solve(self.k - w.T @ w / self.theta, w.T @ pull)
        step = np.zeros(len(shift))
        step[free] = (pull + w @ inner / self.theta) / self.theta
        return step


class _Descent:
    """The current point with its value and gradient, and the memory of recent steps."""

    def __init__(self, problem: Problem, start: Floats, memory: int) -> None:
        self.problem, self.lower, self.upper = problem, problem.lower, problem.upper
        limits = np.isfinite([self.lower, self.upper])
        self.bounded, self.boxed = limits.any(), limits.all()
        self.pairs: deque[tuple[Floats, Floats]] = deque(maxlen=memory)
        self.evaluations = 0
        self.visit(np.clip(start, self.lower, self.upper))

    def visit(self, x: Floats) -> None:
        self.x, self.value = x, self.problem.value(x)
        if not math.isfinite(self.value):
            raise ValueError(
                f"L-BFGS-B needs finite values of 'fn', but it is {self.value} at "
                f"{(x * self.problem.parscale).tolist()}. Tighten 'lower' and 'upper', "
                "or use method 'BFGS'"
            )
        self.gradient = self.problem.gradient(x)
        self.evaluations += 1

    def projected_gradient(self) -> float:
        return np.abs(np.clip(self.gradient, self.x - self.upper, self.x - self.lower)).max()

    def room(self, x: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """The bound ahead of each parameter, and the multiple of `direction` that reaches it."""
        wall = np.where(direction < 0, self.lower, self.upper)
        return wall, np.where(direction == 0, math.inf, np.maximum((wall - x) / direction, 0))

    def target(self) -> Floats:
        """The model's minimum over the face of the box that holds the Cauchy point."""
        model = _CompactHessian(self.pairs, len(self.x))
        point, free = self.x, np.ones(len(self.x), dtype=bool)
        if self.bounded or not self.pairs:
            point, free = model.cauchy_point(self.x, self.gradient, self.lower, self.upper)
        if not self.pairs or not free.any():
            return point
        step = model.newton_step(self.gradient, point - self.x, free)
        wall, reach = self.room(point, step)
        fraction = min(1.0, reach.min())
        return np.where(reach <= fraction, wall, point + fraction * step)

    def advance(self, first: bool) -> bool:
        """Search towards the target and remember the step; or else stay, and return False."""
        x, value, gradient = self.x, self.value, self.gradient
        try:
            target = self.target()
        except np.linalg.LinAlgError:
            return False
        direction = target - x
        origin = Trial(np.float64(0), value, np.dot(gradient, direction))
        if not origin.slope < 0:
            return False
        longest = min(_LONGEST_STEP, self.room(x, direction)[1].min())
        longest = 1.0 if first and self.bounded else longest
        opening = 1 / np.sqrt(np.dot(direction, direction)) if first and not self.boxed else 1.0

        def probe(step: float) -> Trial:
            # Rounding must not carry the objective past a bound.
            point = target if step == 1 else step * direction + x
            self.visit(np.clip(point, self.lower, self.upper))
            return Trial(step, self.value, np.dot(self.gradient, direction))

        found = wolfe_search(probe, origin, min(opening, longest), longest)
        if found is None:
            self.x, self.value, self.gradient = x, value, gradient
            return False
        if (found.slope - origin.slope) * found.step > -EPSILON * origin.slope * found.step:
            self.pairs.append((found.step * direction, self.gradient - gradient))
        return True


def limited_memory(problem: Problem, start: Floats, control: Control) -> Search:
    """Minimise within the problem's bounds, remembering the last `lmm` steps."""
    descent = _Descent(problem, start, control.lmm)
    iteration = 0
    outcome = _SMALL_GRADIENT if descent.projected_gradient() <= control.pgtol else None
    while outcome is None:
        before = descent.value
        if not descent.advance(first=iteration == 0):
            outcome = None if descent.pairs else _FAILED_SEARCH
            descent.pairs.clear()
            continue
        iteration += 1
        if control.trace and iteration % control.REPORT == 0:
            print(f"iter {iteration:4d} value {descent.value:f}")
        size = max(abs(before), abs(descent.value), 1.0)
        if iteration > control.maxit:
            outcome = _ITERATION_LIMIT
        elif descent.projected_gradient() <= control.pgtol:
            outcome = _SMALL_GRADIENT
        elif before - descent.value <= EPSILON * control.factr * size:
            outcome = _SMALL_REDUCTION
    if control.trace:
        converged = iteration < control.maxit and outcome[0] == 0
        print(f"final  value {descent.value:f} ")
        print("converged" if converged else f"stopped after {iteration} iterations")
    return Search(descent.x, descent.value, descent.evaluations, descent.evaluations, *outcome)
