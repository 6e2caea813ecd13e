"""Filters, pages and partial replies."""

import base64
import re

from .calls import invalid

COMPARISON = re.compile(r"""([\w.-]+)\s*(!=|=|:|\seq\s|\sne\s)\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s()]+)""")
TOKEN = re.compile(rf"\s*({COMPARISON.pattern}|[()]|AND\b|OR\b)")


def _comparison(text):
    path, operator, wanted = (part.strip() for part in COMPARISON.fullmatch(text).groups())
    wanted = wanted[1:-1] if wanted[0] in "\"'" else wanted
    if operator in ("eq", "ne"):
        pattern = re.compile(wanted)
    else:
        pattern = re.compile(re.escape(wanted.replace('\\"', '"')).replace(r"\*", ".*"))

    def holds(item):
        for key in path.split("."):
            item = item.get(key) if isinstance(item, dict) else None
        matches = item is not None and pattern.fullmatch(str(item).lower() if isinstance(item, bool) else str(item))
        return bool(matches) != (operator in ("!=", "ne"))

    return holds


def _conjunction(tokens):
    """OR binds more tightly than AND, which may be left out."""
    groups, joined = [], False
    while tokens and (token := tokens.pop(0)) != ")":
        if token not in ("AND", "OR"):
            term = _conjunction(tokens) if token == "(" else _comparison(token)
            groups.append((groups.pop() if joined else []) + [term])
        joined = token == "OR"
    return lambda item: all(any(term(item) for term in group) for group in groups)


def parse_filter(text):
    if TOKEN.sub("", text).strip():
        raise invalid("filter", text, "Invalid list filter expression.")
    if len({match[2].strip() in ("eq", "ne") for match in COMPARISON.finditer(text)}) > 1:
        raise invalid("filter", text, "A regular expression cannot be mixed with other comparisons.")
    return _conjunction([match[1] for match in TOKEN.finditer(text)])


def page(call, items, most, key):
    """One page of the items that pass the call's filter, and the reply's token for the next."""
    holds = parse_filter(call.query.get("filter", ""))
    size = min(most, int(call.query.get("maxResults") or call.query.get("pageSize") or most))
    try:
        after = base64.b64decode(call.query.get("pageToken", ""), validate=True).decode().lstrip(">")
    except ValueError:
        raise invalid("pageToken", call.query["pageToken"], "Supplied restart token is not valid.") from None
    rest = sorted((item for item in items if item[key] > after and holds(item)), key=lambda item: item[key])
    if len(rest) <= size:
        return rest, {}
    # The prefix puts a plus sign into the token, which a client must escape.
    return rest[:size], {"nextPageToken": base64.b64encode(f">>>{rest[size - 1][key]}".encode()).decode()}


def _selection(tokens):
    chosen = {}
    while tokens and (token := tokens.pop(0)) != ")":
        if token != ",":
            node = chosen
            for name in token.split("/"):
                node = node.setdefault(name, {})
            if tokens[:1] == ["("]:
                tokens.pop(0)
                node.update(_selection(tokens))
    return chosen


def _selected(value, chosen):
    if chosen and isinstance(value, list):
        return [_selected(item, chosen) for item in value]
    if chosen and isinstance(value, dict):
        kept = (name for name in value if name in chosen or "*" in chosen)
        return {name: _selected(value[name], chosen.get(name, chosen.get("*"))) for name in kept}
    return value


def partial(value, fields):
    """What the parameter `fields` leaves of a reply."""
    return _selected(value, _selection(re.findall(r"[(),]|[^(),\s]+", fields)))
