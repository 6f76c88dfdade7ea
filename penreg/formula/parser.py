"""Text to a tree, with R's precedence. Nothing here or elsewhere hands text to Python."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from penreg.core.errors import FormulaError
from penreg.formula.syntax import (
    ESCAPES,
    KEYWORDS,
    NAME,
    Node,
    format_number,
    name_node,
    quote,
    quote_name,
    spaced,
)

MAX_DEPTH = 100
MAX_LENGTH = 250_000

_TOKEN = re.compile(
    rf"""(?P<space>(?:\s|\#[^\n]*)+)
    |(?P<number>0[xX][0-9a-fA-F]{{1,16}}L?|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)
    |(?P<name>{NAME}|_[\w.]*)
    |(?P<quoted>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)++`)
    |(?P<operator>%[^%\s]*%|\*\*|:::?|[<>=!]=|&&|\|\||[-+*/^:~<>=!&|(),])
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_BINARY = {"|": 2, "||": 2, "&": 3, "&&": 3, "+": 6, "-": 6, "*": 7, "/": 7, ":": 9, "^": 11}
_BINARY |= dict.fromkeys(["<", ">", "<=", ">=", "==", "!="], 5)
_COMPARISON, _SPECIAL, _POWER = 5, 8, 11
_UNARY = {"!": 4, "+": 10, "-": 10}
_PYTHON = {"True": "TRUE", "False": "FALSE"}
_ADVICE = {
    "$": "Name the column alone, and pass its frame as data.",
    "[": "A formula cannot index. Write a list as c(1, 2), and choose rows with subset=.",
    "=": "Write ~ after the response, and == to compare.",
    "~": "A formula has one ~.",
    "%": "R's remainder is %%. A name that holds % goes in backticks.",
    "`": "This backtick opens no name.",
    **dict.fromkeys("\"'", "This quotation mark is never closed."),
    **dict.fromkeys("“”‘’", "Use straight quotation marks."),
    **dict.fromkeys("−–—", "Use a plain hyphen for minus."),
    **dict.fromkeys("∼˜～", "Use a plain ~."),
}


class Formula(NamedTuple):
    """The two sides of a formula, and the whole as R reprints it."""

    response: Node | None
    right: Node
    text: str


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def parse_formula(text: str) -> Formula:
    """Read ``response ~ terms`` or ``~ terms``."""
    if not isinstance(text, str):
        given = "a fit" if hasattr(text, "summary") else type(text).__name__
        raise FormulaError(
            f"The formula must be text such as 'y ~ x', not {given}. "
            "It comes first, and the data second."
        )
    parser = _Parser(text)
    formula = parser.formula()
    # R prints 2L in a formula, but 2 in the names of its columns.
    return formula._replace(text=_Parser(text, "L").formula().text) if parser.integers else formula


@lru_cache(maxsize=8192)
def parse_expression(text: str) -> Node:
    """Read an expression without a ``~``."""
    parser = _Parser(text)
    node = parser.expression()
    parser.expect("")
    return node


class _Parser:
    """Precedence climbing over a stream of tokens."""

    def __init__(self, text: str, integer_mark: str = "") -> None:
        if len(text) > MAX_LENGTH:
            raise FormulaError(
                f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}. "
                "Use . for all the columns."
            )
        self.text, self.depth = text, 0
        self.integer_mark, self.integers = integer_mark, False
        self.tokens = (
            _Token(str(match.lastgroup), match[0], *match.span())
            for match in _TOKEN.finditer(text)
            if match.lastgroup != "space"
        )
        self.end = _Token("end", "", len(text), len(text))
        self.previous = self.end
        self.token, self.following = next(self.tokens, self.end), next(self.tokens, self.end)

    def advance(self) -> _Token:
        self.previous, self.token = self.token, self.following
        self.following = next(self.tokens, self.end)
        return self.previous

    def expect(self, text: str) -> None:
        if self.token.text != text:
            raise self.unexpected()
        self.advance()

    def formula(self) -> Formula:
        response = None if self.token.text == "~" else self.expression()
        if self.token.kind == "end":
            raise self.error("a formula needs a ~, as in 'y ~ x'")
        self.expect("~")
        right = self.expression()
        self.expect("")
        left = "~" if response is None else f"{response.text} ~ "
        return Formula(response, right, left + right.text)

    def expression(self, floor: int = 0) -> Node:
        """Everything that binds more tightly than `floor`."""
        self.depth += 1
        self.check_depth(self.depth)
        start = self.token.start
        node = self.operand()
        while (level := self.precedence()) > floor:
            children, tags = [node], list[str]()
            while self.precedence() == level:
                if tags and level == _COMPARISON:
                    raise self.error("comparisons do not chain", "Join two with &.")
                tags.append(self.advance().text.replace("**", "^"))
                children.append(self.expression(level - (level == _POWER)))
            pairs = zip(tags, children[1:], strict=True)
            text = node.text + "".join(spaced(tag) + child.text for tag, child in pairs)
            node = self.node("chain", text, start, None, children, tags)
        self.depth -= 1
        return node

    def precedence(self) -> int:
        kind, text = self.token[:2]
        if kind != "operator":
            return 0
        return _SPECIAL if text[0] == "%" else _POWER if text == "**" else _BINARY.get(text, 0)

    def operand(self) -> Node:
        kind, text, start, _ = self.token
        if text in _UNARY:
            self.advance()
            inner = self.expression(_UNARY[text])
            return self.node("unary", text + inner.text, start, text, [inner])
        if text == "(":
            self.advance()
            inner = self.expression()
            self.expect(")")
            return self.node("group", f"({inner.text})", start, None, [inner])
        if kind == "number":
            return self.number()
        if kind == "name" and (word := _PYTHON.get(text, text)) in KEYWORDS:
            self.advance()
            return Node("constant", word, text, KEYWORDS[word])
        if kind == "quoted" and text[0] != "`":
            string = _unquote(self.advance().text)
            return Node("constant", quote(string), text, string)
        return self.name_or_call()

    def number(self) -> Node:
        text = self.advance().text
        digits = text.removesuffix("L")
        number = float.fromhex(digits) if digits[:2] in ("0x", "0X") else float(digits)
        if text == digits or not (number.is_integer() and number < 2**31):
            return Node("constant", format_number(number), text, number)
        self.integers = True
        return Node("constant", f"{int(number)}{self.integer_mark}", text, int(number))

    def name_or_call(self) -> Node:
        start, prefix, name = self.token.start, "", self.name()
        if self.token.text in ("::", ":::"):
            prefix = quote_name(name) + self.advance().text
            name = self.name()
        if self.token.text != "(":
            text = prefix + name_node(name).text
            return Node("name", text, text, name)
        self.advance()
        children, tags = list[Node](), list[str]()
        while self.token.text != ")":
            if children:
                self.expect(",")
            tags.append(self.argument_name())
            children.append(self.expression())
        self.advance()
        inside = ", ".join(
            f"{quote_name(tag)} = {child.text}" if tag else child.text
            for tag, child in zip(tags, children, strict=True)
        )
        text = f"{prefix}{quote_name(name)}({inside})"
        return self.node("call", text, start, name, children, tags)

    def argument_name(self) -> str:
        if self.following.text != "=":
            return ""
        name = self.name()
        self.advance()
        return name

    def name(self) -> str:
        if self.token.kind not in ("name", "quoted") or self.token.text in ('""', "''"):
            raise self.unexpected()
        token = self.advance()
        return token.text if token.kind == "name" else _unquote(token.text)

    def node(
        self, kind: Any, text: str, start: int, value: Any, children: list[Node], tags: Any = ()
    ) -> Node:
        depth = 1 + max((child.depth for child in children), default=0)
        self.check_depth(depth)
        source = self.text[start : self.previous.end]
        return Node(kind, text, source, value, tuple(children), tuple(tags), depth)

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.error(f"it is nested deeper than the limit of {MAX_DEPTH} levels")

    def unexpected(self) -> FormulaError:
        kind, text = self.token[:2]
        if kind == "end":
            return self.error("it ends too soon", "A term or a closing parenthesis is missing.")
        advice = _ADVICE.get(text, "")
        if kind == "name" and text[0] == "." and self.previous.text == ")":
            advice = "A formula has no attributes or methods; call a function, as in mean(x)."
        elif text in ("and", "or") or self.previous.text == "not":
            advice = "R writes and, or and not as &, | and !."
        elif kind in ("name", "number") and self.previous.kind in ("name", "number"):
            joined = self.text[self.previous.start : self.token.end]
            advice = f"Put an operator before it, or backticks around a name: {quote(joined, '`')}."
        return self.error(f"unexpected {text[:40]!r}", advice)

    def error(self, problem: str, advice: str = "") -> FormulaError:
        place = self.token.start
        start = max(place - 50, 0)
        excerpt = re.sub(r"\s", " ", self.text[start : place + 30])
        return FormulaError(
            f"Cannot read the formula at character {place + 1:,}: {problem}. {advice}".rstrip()
            + f"\n    {excerpt}\n    {' ' * (place - start)}^"
        )


def _unquote(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1] or match[2]
        return chr(int(code, 16)) if code else ESCAPES.get(match[3], match[3])

    return _ESCAPE.sub(character, text[1:-1])
