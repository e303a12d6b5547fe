"""Small edits to the bodies of a file's functions."""

import ast
from copy import copy
from importlib import import_module
from typing import NamedTuple

_OPERATORS = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
    ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Add: ast.Sub, ast.Sub: ast.Add,
    ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip
_PAIRS = [
    ("conj", "disj"), ("all_of", "any_of"), ("all", "any"), ("min", "max"), ("TRUE", "FALSE"),
    ("FORWARD", "BACKWARD"), ("left", "right"), ("And", "Or"), ("BVSLT", "BVSLE"),
    ("BVSGT", "BVSGE"), ("BVULT", "BVULE"), ("BVUGT", "BVUGE"), ("BVAdd", "BVSub"),
]  # fmt: skip
_OPPOSITE = dict(_PAIRS) | {b: a for a, b in _PAIRS}
_DROPPED_CALLS = {"reversed", "sorted", "abs", "Not", "negation"}
_DROPPED_STATEMENTS = ast.Expr | ast.AugAssign | ast.Raise | ast.Break | ast.Continue
_LEFT_ALONE = {"annotation", "returns", "decorator_list", "exc", "pattern"}


class Mutant(NamedTuple):
    """`function` is a method or a function at the top level, in which `new` replaces `old`."""

    path: str
    owner: str | None
    function: ast.FunctionDef
    statement: ast.stmt
    old: ast.AST
    new: ast.AST

    def __str__(self):
        old, new = (ast.unparse(node) for node in (self.old, self.new))
        return f"{self.path}:{self.old.lineno}:{self.old.col_offset}: {old}  =>  {new}"

    def install(self):
        """Swaps the code object, which reaches every caller. There is no way back."""
        name = self.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        module = import_module(name)
        _replace(self.function, self.old, ast.copy_location(self.new, self.old))
        top = self.function
        if self.owner:  # Inside a class, so that `super()` finds its cell.
            top = ast.parse(f"class {self.owner}: pass").body[0]
            top.body = [self.function]
        code = compile(ast.fix_missing_locations(ast.Module([top], [])), module.__file__, "exec")
        target = module
        for name in filter(None, (self.owner, self.function.name)):
            code = next(x for x in code.co_consts if getattr(x, "co_name", None) == name)
            target = vars(target)[name]
        for wrapper in ("fget", "func", "__func__", "__wrapped__"):
            target = getattr(target, wrapper, target)
        target.__code__ = code


def mutants(path):
    for top in ast.parse(path.read_text()).body:
        owner = top.name if isinstance(top, ast.ClassDef) else None
        for function in top.body if owner else [top]:
            if isinstance(function, ast.FunctionDef):
                for statement, old in _nodes(function.body, None):
                    for new in _edits(old):
                        yield Mutant(str(path), owner, function, statement, old, new)


def _nodes(children, statement):
    for node in children if isinstance(children, list) else [children]:
        if isinstance(node, ast.AST):
            inside = node if isinstance(node, ast.stmt) else statement
            yield inside, node
            for field, value in ast.iter_fields(node):
                if field not in _LEFT_ALONE:
                    yield from _nodes(value, inside)


def _edits(node):
    def changed(**fields):
        vars(new := copy(node)).update(fields)
        return new

    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Attribute(attr="__init__"))):
            pass
        case _ if isinstance(node, _DROPPED_STATEMENTS):
            yield ast.Pass()
        case ast.Assign([ast.Subscript() | ast.Attribute()]) | ast.Return(None):
            yield ast.Pass()
        case ast.Compare(ops=ops):
            for k, op in enumerate(ops):
                yield changed(ops=[*ops[:k], _OPERATORS[type(op)](), *ops[k + 1 :]])
        case ast.BoolOp(op, values):
            yield changed(op=_OPERATORS[type(op)]())
            for k in range(len(values)):
                rest = values[:k] + values[k + 1 :]
                yield changed(values=rest) if rest[1:] else rest[0]
        case ast.BinOp(left, ast.BitXor()) | ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant()):
            yield left
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            yield changed(op=_OPERATORS[type(op)]())
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield ast.Constant(value + 1)
        case ast.Name(name, ast.Load()) if name in _OPPOSITE:
            yield changed(id=_OPPOSITE[name])
        case ast.Attribute(attr=name, ctx=ast.Load()) if name in _OPPOSITE:
            yield changed(attr=_OPPOSITE[name])
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [only]) if name in _DROPPED_CALLS:
            yield from [] if isinstance(only, ast.Starred) else [only]


def _replace(root, old, new):
    for parent in list(ast.walk(root)):
        for field, value in ast.iter_fields(parent):
            if value is old:
                setattr(parent, field, new)
            elif isinstance(value, list):
                value[:] = [new if child is old else child for child in value]
