"""Schedules: the width l_n and the number of experiments d_n of each stage.

Each stage restarts in the first state. Leaving a wrong state takes up to exp(l_n² / 2σ²)
experiments, so d_n must outgrow that. The paper asks only that d_n → ∞, which is not enough.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable
from decimal import MAX_EMAX, ROUND_CEILING, ROUND_FLOOR, Context, Decimal, localcontext
from itertools import pairwise

from regionlab.finite_memory import logspace
from regionlab.finite_memory.logspace import Count, distinct_means, positive, whole
from regionlab.support.errors import InputError, located, unknown

Rule = Callable[[int], Count | float] | str | int | float

# Dropping a formula's guard digits keeps exp(2*log(3)) from being rounded up to 10.
_WITHOUT_GUARD_DIGITS = Context(prec=logspace.EXACT_DIGITS, Emax=MAX_EMAX)
_NUMBER = re.compile(r"[0-9.][0-9_.]*(e[+-]?[0-9]+)?")
_OPERATORS: dict[type, Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "log": Decimal.ln,
    "ln": Decimal.ln,
    "ceil": lambda x: x.to_integral_value(ROUND_CEILING),
    "floor": lambda x: x.to_integral_value(ROUND_FLOOR),
    "min": min,
    "max": max,
}


class Formula:
    """A number such as ``"1e524"``, or an expression in n such as ``"2*log(n+1)"``.

    It may use + - * / ^ ** and sqrt, exp, log (or ln), ceil, floor, min and max.
    The text is never executed.
    """

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        # Numbers go through the parser as strings, since it would turn 1e524 into infinity.
        source = _NUMBER.sub(r"('\g<0>')", self.text.lower().replace("^", "**"))
        try:
            self._tree = ast.parse(source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._unreadable() from None

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"

    @property
    def varies(self) -> bool:
        """Whether it mentions n."""
        return any(isinstance(node, ast.Name) and node.id == "n" for node in ast.walk(self._tree))

    def __call__(self, n: int) -> Decimal:
        try:
            with localcontext(logspace.WIDE):
                return self._value(self._tree, n)
        except ArithmeticError:
            fault = f"{self.text!r} is undefined or overflows at n = {n}."
            raise InputError(f"{fault} Change the formula.") from None
        except (TypeError, RecursionError):
            raise self._unreadable() from None

    def _value(self, node: ast.expr, n: int) -> Decimal:
        match node:
            case ast.Name("n"):
                return Decimal(n)
            case ast.Constant(str(digits)):
                return Decimal(digits)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._value(operand, n))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._value(left, n), self._value(right, n))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*(self._value(argument, n) for argument in arguments))
        raise self._unreadable()

    def _unreadable(self) -> InputError:
        return InputError(
            f"cannot read {self.text!r}. Give a number, or a formula in n such as '2*log(n+1)', "
            f"with + - * / ^ and {', '.join(_FUNCTIONS)}."
        )


class Schedule:
    """Widths and stage lengths for n = 1, 2, ...

    Each is a function of n, a `Formula`'s text or a constant. Lengths are rounded up.
    """

    def __init__(self, *, width: Rule, steps: Rule, name: str = "custom") -> None:
        self.name = name
        self._width = _as_function("width", width)
        self._steps = _as_function("steps", steps)
        self.stage(1)

    def stage(self, n: int) -> tuple[float, Count]:
        """The pair (l_n, d_n)."""
        n = int(whole("the stage number", n))
        with located(f"stage {n} of the schedule"):
            try:
                width, steps = self._width(n), self._steps(n)
            except OverflowError:
                raise InputError("a float overflowed. Use integers, or a formula's text.") from None
            return positive("width", width), whole("steps", _rounded_up(steps))

    def __str__(self) -> str:
        width, steps = (
            rule.text if isinstance(rule, Formula) else "a function of n"
            for rule in (self._width, self._steps)
        )
        return f"{self.name}: width = {width}, steps = {steps}"

    def __repr__(self) -> str:
        return f"<Schedule {self}>"


def default_schedule(scale: float) -> Schedule:
    """d_n = 2^n and l_n = scale·√(2 ln d_n) / ∜(1 + n/20), where `scale` is a rough guess of σ.

    The numerator is about the widest window that d_n experiments can mix if the guess is right.
    The denominator grows without bound, so it absorbs any fixed error in the guess. The width
    still grows as n^{1/4}, so the errors are summable for every σ and every true hypothesis.
    """
    width = f"{_written('scale', scale)}*sqrt(2*n*log(2))/sqrt(sqrt(1+n/20))"
    return Schedule(width=width, steps="2^n", name="default")


def polynomial_schedule(scale: float, *, power: float = 2) -> Schedule:
    """d_n = n^{power} and l_n = scale·√(2·power·ln n), with l_1 = l_2.

    The error tends to 0 if scale ≤ σ, too slowly to be summable.
    """
    exponent = _written("power", power)
    width = f"{_written('scale', scale)}*sqrt(2*{exponent}*log(max(n,2)))"
    return Schedule(width=width, steps=f"n^{exponent}", name="polynomial")


def summable_schedule(scale: float, means: Iterable[float]) -> Schedule:
    """l_n = κ·ln n and d_n = ⌈exp(l_n^2 / 2·scale²)⌉, with stage 1 like stage 2.

    The error falls as n^{−κδ/σ²}, where δ is the smallest gap between means. With
    κ = 2·scale²/δ it is summable if σ/√2 < scale ≤ σ. κ is kept at `scale` or more, because
    well-separated means would otherwise get windows far narrower than the noise.
    """
    scale = positive("scale", scale)
    gap = min(high - low for low, high in pairwise(sorted(distinct_means(means))))
    growth = f"{_written('scale over the smallest gap', max(2 * scale / gap, 1))}*log(max(n,2))"
    width = f"{_written('scale', scale)}*{growth}"
    return Schedule(width=width, steps=f"exp(({growth})^2/2)", name="summable")


def literal_schedule() -> Schedule:
    """l_n = d_n = n, which meets the paper's conditions but ends up stuck in the first state."""
    return Schedule(width="n", steps="n", name="literal")


def named_schedule(name: str, *, scale: float, means: Iterable[float]) -> Schedule:
    """The schedule called "default", "polynomial", "summable" or "literal"."""
    builders: dict[str, Callable[[], Schedule]] = {
        "default": lambda: default_schedule(scale),
        "polynomial": lambda: polynomial_schedule(scale),
        "summable": lambda: summable_schedule(scale, means),
        "literal": literal_schedule,
    }
    if str(name).lower() not in builders:
        raise unknown("schedule", name, builders)
    return builders[name.lower()]()


def _as_function(name: str, rule: Rule) -> Callable[[int], Count | float]:
    if callable(rule):
        return rule
    with located(name):
        return Formula(str(Decimal(rule) if isinstance(rule, int) else rule))


def _rounded_up(steps: Count | float) -> Count | float:
    if isinstance(steps, Decimal) and steps.is_finite() and steps > 0:
        return _WITHOUT_GUARD_DIGITS.plus(steps).to_integral_value(ROUND_CEILING)
    if isinstance(steps, float) and 0 < steps < math.inf:
        return math.ceil(steps)
    return steps


def _written(name: str, value: float) -> str:
    return repr(positive(name, value)).removesuffix(".0")
