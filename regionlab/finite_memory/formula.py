"""Arithmetic in the stage number n, read from text and computed without overflow."""

import ast
import operator
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, InvalidOperation, localcontext

from regionlab.finite_memory.values import WIDE
from regionlab.support.errors import InputError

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
        self._source = self.text.lower().replace("^", "**")
        try:
            # Python's parser refuses whole numbers of over 4300 digits, and Decimal does not.
            self._tree: ast.expr | Decimal = Decimal(self._source)
        except InvalidOperation:
            self._tree = self._parse()

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"

    @property
    def varies(self) -> bool:
        """Whether it mentions n."""
        return not isinstance(self._tree, Decimal) and any(
            isinstance(node, ast.Name) and node.id == "n" for node in ast.walk(self._tree)
        )

    def __call__(self, n: int) -> Decimal:
        if isinstance(self._tree, Decimal):
            return self._tree
        try:
            with localcontext(WIDE):
                return self._value(self._tree, n)
        except ArithmeticError:
            raise InputError(
                f"{self.text!r} is undefined or overflows at n = {n}. Change the formula."
            ) from None
        except (TypeError, RecursionError):
            raise self._unreadable() from None

    def _parse(self) -> ast.expr:
        try:
            return ast.parse(self._source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._unreadable() from None

    def _value(self, node: ast.expr, n: int) -> Decimal:
        match node:
            case ast.Name("n"):
                return Decimal(n)
            case ast.Constant(int() | float()):
                # From the text, because the parsed float would turn 1e524 into infinity.
                return Decimal(ast.get_source_segment(self._source, node) or "")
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
