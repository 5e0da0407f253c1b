"""The calls in a Lua script of mmWave Studio, found by reading it. Nothing in it is run."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from simradar.errors import InputError

COMMENT_OR_TEXT = re.compile(r"""--\[(=*)\[.*?(?:\]\1\]|\Z)|--[^\n]*|"[^"\n]*"|'[^'\n]*'""", re.DOTALL)
CALL = r"ar1\.(?P<call>\w+)\s*\((?P<arguments>(?:[^()]|\([^()]{0,200}\)){0,2000}+)\)"
STATEMENT = re.compile(
    rf"\b(?:{CALL}"
    r"|(?P<branch>if|elseif)\b(?=(?P<condition>(?s:.){0,2000}?)\bthen\b)"
    r"|(?P<word>then|else|end|do|function|repeat|until)\b"
    r"|(?P<loop>for\s+)?(?P<variable>[A-Za-z_][\w.]{0,80}+)[ \t]*+=(?!=)(?=(?P<value>[^\n;]{0,200})))"
)
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.USub: operator.neg, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt,
    ast.Gt: operator.gt, ast.LtE: operator.le, ast.GtE: operator.ge, ast.And: all, ast.Or: any,
}  # fmt: skip
MAX_DEPTH = 200  # Lua's own
MAX_CHARACTERS = 100_000  # without comments and texts


class Call(NamedTuple):
    name: str
    arguments: list[float | None]  # None where only running the script would tell
    is_certain: bool  # that it is reached


class Block(NamedTuple):
    runs: bool | None  # None if not known
    earlier_branch_ran: bool | None = False


def calls_in(script: str, fixed: Mapping[str, float]) -> Iterator[Call]:
    """Each call of `ar1` that may be reached, in order. The variables in `fixed` keep their values."""
    script = COMMENT_OR_TEXT.sub(lambda match: "" if match[0].startswith("--") else '""', script)
    if len(script) > MAX_CHARACTERS:
        raise InputError(
            f"is a script of over {MAX_CHARACTERS:,} characters. Use mmWave Studio's .mmwave.json."
        )
    values: dict[str, float | None] = dict(fixed)
    blocks: list[Block] = []
    condition: Block = Block(None)
    for match in STATEMENT.finditer(script):
        states, word = {block.runs for block in blocks[-MAX_DEPTH:]}, match["word"]
        if match["branch"]:
            earlier = _any_ran(blocks.pop()) if match["branch"] == "elseif" and blocks else False
            holds = _value(match["condition"], values)
            condition = _branch(None if holds is None else bool(holds), earlier)
        elif word == "else" and blocks:
            blocks.append(_branch(True, _any_ran(blocks.pop())))
        elif word in ("end", "until"):
            del blocks[-1:]
        elif word:
            blocks.append(condition if word == "then" else Block(None))
        elif False in states:
            continue
        elif match["call"]:
            arguments = [_value(text, values) for text in match["arguments"].split(",")]
            yield Call(match["call"], arguments, None not in states)
        elif (name := match["variable"]) not in fixed:
            value = None if match["loop"] else _value(match["value"], values)
            values[name] = value if None not in states or values.get(name, value) == value else None


def _any_ran(block: Block) -> bool | None:
    return True if True in block else None if None in block else False


def _branch(holds: bool | None, earlier: bool | None) -> Block:
    return Block(False if earlier or holds is False else holds if earlier is False else None, earlier)


def _value(text: str, values: Mapping[str, float | None]) -> float | None:
    """Of numbers and known variables, joined by arithmetic and comparisons."""

    def of(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name() | ast.Attribute():
                return float(values[ast.unparse(node)])  # type: ignore[arg-type]
            case ast.UnaryOp(op=op, operand=operand):
                return OPERATORS[type(op)](of(operand))
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                return OPERATORS[type(op)](of(left), of(right))
            case ast.BoolOp(op=op, values=parts):
                return OPERATORS[type(op)]([of(part) for part in parts])
        raise ValueError(node)

    try:
        value = float(of(ast.parse(" ".join(text.replace("~=", "!=").split()), mode="eval").body))
    except SyntaxError, ValueError, KeyError, TypeError, ArithmeticError, RecursionError, MemoryError:
        return None
    return value if abs(value) < 1e12 else None
