"""Reading an expression, such as `previous_place == 1 and dealt_jokers > 0`.

Python's parser gives the syntax tree, and nothing is ever compiled or run from it: each node that
is listed here becomes a numpy operation on columns, and any other node is refused.
"""

import ast
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

import numpy as np

from daifugo.analysis.games import terms
from daifugo.analysis.games.terms import MAX_NUMBER, Kind, Term
from daifugo.sim.errors import InputError, shortened, unknown
from daifugo.sim.language import tr
from daifugo.sim.rules.card_names import standard_words
from daifugo.sim.rules.effects import RANKS
from daifugo.sim.rules.names import folded, plain

MAX_LENGTH = 300  # In characters. It also keeps the tree shallow enough to walk by recursion.

_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_SIGNS: dict[type, np.ufunc] = {ast.UAdd: np.positive, ast.USub: np.negative}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_EXTREMES: dict[str, np.ufunc] = {"min": np.minimum, "max": np.maximum}
_FUNCTIONS = ("abs", "min", "max", "missing", "holds")
# These are the spellings that people bring from pandas, R and SQL.
_SPELLINGS = {
    **{"&": "and", "&&": "and", "and": "and", "|": "or", "||": "or", "or": "or"},
    **{"~": "not", "!": "not", "not": "not", "in": "in", "true": "True", "false": "False"},
    **{"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≦": "<=", "≥": ">=", "≧": ">="},
}
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_OPERATOR_OR_WORD = r"[<>=!]=|<>|&&|\|\||\w+|\S"
_STAND_IN = re.compile(
    r"_column_(\d+)"
)  # Python's parser sees this for a name that it cannot read.


@dataclass(frozen=True)
class Expression:
    text: str  # It is as the user wrote it, but a lone column has its own spelling.
    term: Term
    columns: frozenset[str]  # These are the names of the columns that it mentions.


def parse(text: object, columns: Mapping[str, Term]) -> Expression:
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_LENGTH:
        raise InputError(
            tr(
                "Give a column or an expression of up to {limit} characters, such as "
                "'place == 1', not {given}.",
                limit=MAX_LENGTH,
                given=shortened(text),
            )
        )
    reader = _Reader(" ".join(text.split()), columns)
    try:
        tree = reader.tree()
        term = reader.term(tree)
    except (SyntaxError, RecursionError, MemoryError):  # Python's parser may raise any of these.
        raise reader.unreadable() from None
    name = reader.column_name(tree.id) if isinstance(tree, ast.Name) else reader.text
    return Expression(name, term, frozenset(reader.mentioned))


class _Reader:
    """Turns one expression into a term, and checks its names and kinds before any game is read."""

    def __init__(self, text: str, columns: Mapping[str, Term]) -> None:
        self.text, self._columns = text, columns
        self._names = {folded(name): name for name in columns}
        # A declared effect's name may be no word of Python's: 7渡し, six-cut or 8・9切り.
        self._odd_names = [name for name in columns if not re.fullmatch(r"[^\W\d]\w*", name)]
        self._terms: dict[str, Term] = {}  # A part that is written twice is one term.
        self.mentioned: set[str] = set()

    def unreadable(self) -> InputError:
        return InputError(
            tr(
                "Cannot read {text}. An expression is made of columns, numbers, quoted names, "
                "+ - * / // % **, comparisons, in [...], and, or, not, and the functions "
                "{functions}.",
                text=shortened(self.text),
                functions=", ".join(_FUNCTIONS),
            )
        )

    def tree(self) -> ast.expr:
        longest_first = sorted(self._odd_names, key=len, reverse=True)
        odd_names = [rf"{re.escape(name)}(?!\w)" for name in longest_first]
        token = re.compile("|".join([_QUOTED, *odd_names, _OPERATOR_OR_WORD]), re.IGNORECASE)
        source = token.sub(self._in_python_spelling, plain(self.text)).strip()
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # The parser then raises where it would only warn.
            try:
                return ast.parse(source, mode="eval").body
            except ValueError:  # The text has a null character or a lone surrogate.
                raise self.unreadable() from None

    def _in_python_spelling(self, token: re.Match[str]) -> str:
        word = token[0]
        if word.lower() in _SPELLINGS:
            return f" {_SPELLINGS[word.lower()]} "
        if word == "#":  # Python's parser would drop the rest as a comment.
            raise self.unreadable()
        is_quoted = word.startswith("`") and len(word) > 1
        if not is_quoted and self._names.get(folded(word)) not in self._odd_names:
            return word
        name = self.column_name(word.strip("`"))
        if not is_quoted and word != token.string:
            self._refuse_if_also_a_subtraction(word)
        return f" _column_{list(self._columns).index(name)} "

    def _refuse_if_also_a_subtraction(self, word: str) -> None:
        parts = word.split("-")
        is_readable = (folded(part) in self._names or part.isdigit() for part in parts)
        if len(parts) > 1 and all(is_readable):
            raise InputError(
                tr(
                    "{word} could be a column or a subtraction. Write `{word}`, in backticks, for "
                    "the column, or {subtraction}, with spaces.",
                    word=word,
                    subtraction=" - ".join(parts),
                )
            )

    def _as_typed(self, text: str) -> str:
        """The text with each column's name in the place of its stand-in."""
        names = dict(enumerate(self._columns))
        return _STAND_IN.sub(lambda stand_in: names.get(int(stand_in[1]), stand_in[0]), text)

    def _text_of(self, node: ast.expr) -> str:
        return self._as_typed(ast.unparse(node))

    def column_name(self, typed: str) -> str:
        typed = self._as_typed(typed)
        if name := self._names.get(folded(typed)):
            return name
        # For a bare word such as `jokers`, the dealt hand's column is likelier than its twins.
        twins = tuple(start for start in ("gave_", "got_", "hand_") if start[:2] != typed[:2])
        raise unknown(tr("column"), typed, [n for n in self._columns if not n.startswith(twins)])

    def term(self, node: ast.expr) -> Term:
        key = ast.dump(node)
        if key not in self._terms:
            self._terms[key] = self._new_term(node)
        return self._terms[key]

    def _new_term(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(typed):
                self.mentioned.add(name := self.column_name(typed))
                return self._columns[name]
            case ast.Constant(int() | float() as number):
                if number > MAX_NUMBER:
                    raise _too_large(self.text)
                return terms.constant(number)
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                function = _ARITHMETIC[type(operator)]
                result = terms.arithmetic(function, self._number(left), self._number(right))
                return terms.checked(result, _too_large(self.text))
            case ast.UnaryOp(operator, operand) if type(operator) in _SIGNS:
                return terms.arithmetic(_SIGNS[type(operator)], self._number(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return terms.negation(self._condition(operand))
            case ast.BoolOp(operator, operands):
                join = terms.all_of if isinstance(operator, ast.And) else terms.any_of
                return join(*map(self._condition, operands))
            case ast.Compare(first, operators, others):
                links = zip(operators, pairwise([first, *others]), strict=True)
                return terms.all_of(*(self._compare(how, *pair) for how, pair in links))
            case ast.Call(ast.Name(function_name), arguments, []):
                return self._call(function_name.lower(), arguments)
        raise self.unreadable()

    def _number(self, node: ast.expr) -> Term:
        return check_number(self.term(node), self._text_of(node))

    def _condition(self, node: ast.expr) -> Term:
        return check_condition(self.term(node), self._text_of(node))

    def _call(self, function: str, arguments: list[ast.expr]) -> Term:
        if function not in _FUNCTIONS:
            raise unknown(tr("function"), function, _FUNCTIONS)
        match function, arguments:
            case "abs", [operand]:
                return terms.arithmetic(np.absolute, self._number(operand))
            case "min" | "max", [_, _, *_]:
                extreme = partial(terms.arithmetic, _EXTREMES[function])
                return reduce(extreme, map(self._number, arguments))
            case "missing", [operand]:
                return terms.is_missing(self.term(operand))
            case "holds", [cards]:
                return self._call(function, [ast.Name("dealt"), cards])
            case "holds", [column, ast.Constant(str(cards)) | ast.Name(cards)] if cards.strip():
                from daifugo.analysis.games.hands import has_cards  # It imports numba.

                if (hand := self.term(column)).kind is Kind.CARDS:
                    return has_cards(hand, cards)
        raise self.unreadable()

    def _compare(self, operator: ast.cmpop, left: ast.expr, right: ast.expr) -> Term:
        match operator, right:
            case ast.In() | ast.NotIn(), ast.List(items) | ast.Tuple(items) if items:
                found = terms.any_of(*(self._compare(ast.Eq(), left, item) for item in items))
                return found if isinstance(operator, ast.In) else terms.negation(found)
        if type(operator) not in _COMPARISONS:
            raise self.unreadable()
        function = _COMPARISONS[type(operator)]
        for column, other, order in ((left, right, 1), (right, left, -1)):
            if self._is_text_column(column):
                term = self.term(column)
                if function in (np.equal, np.not_equal) or term.categories == RANKS:
                    return terms.comparison(function, *[term, self._category(term, other)][::order])
        sides = []
        for side in (left, right):
            term = self.term(side)
            sides.append(
                term if term.kind is Kind.CARDS else check_number(term, self._text_of(side))
            )
        return terms.comparison(function, *sides)

    def _is_text_column(self, node: ast.expr) -> bool:
        name = self._names.get(folded(self._text_of(node))) if isinstance(node, ast.Name) else None
        return name is not None and self._columns[name].kind is Kind.TEXT

    def _category(self, column: Term, node: ast.expr) -> Term:
        """What a column of text is compared with: one of its values, or a column with the same."""
        if (
            self._is_text_column(node)
            and (other := self.term(node)).categories == column.categories
        ):
            return other
        # The quotes are optional, because a shell often takes them away.
        typed = str(node.value) if isinstance(node, ast.Constant) else self._text_of(node)
        if column.categories == RANKS:
            typed = "".join(standard_words(typed))
        for spelling in (plain, folded):
            if spelling(typed) in (names := list(map(spelling, column.categories))):
                return terms.constant(names.index(spelling(typed)))
        raise unknown(tr("value"), typed, column.categories)


def check_number(term: Term, text: str) -> Term:
    if term.kind is Kind.TEXT:
        raise InputError(
            tr(
                "{text} is text, not a number. Group by it, or compare it: {text} == {example!r}.",
                text=text,
                example=term.categories[0],
            )
        )
    if term.kind is Kind.CARDS:
        raise InputError(
            tr(
                "{text} is a hand, not a number. Use a column such as {text}_twos, or holds({text}, 'S3').",
                text=text,
            )
        )
    return term


def check_condition(term: Term, text: str) -> Term:
    """A count is a condition too, which holds if it is not 0."""
    if check_number(term, text).kind is Kind.NUMBER:
        raise InputError(
            tr("{text} is a number, not a condition. Compare it, as in {text} == 1.", text=text)
        )
    return term


def _too_large(text: str) -> InputError:
    return InputError(
        tr(
            "{text} gives a value that is beyond {limit:g}.",
            text=shortened(text),
            limit=MAX_NUMBER,
        )
    )
