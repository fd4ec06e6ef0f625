"""What each kind of statement does. A kind that is not listed here is refused."""

import re
from collections.abc import Callable
from dataclasses import replace

from gridvitals.server.dialect.lexer import Statement, unquote
from gridvitals.server.dialect.parameters import substitute
from gridvitals.server.errors import READ_ONLY, SYNTAX, UNSUPPORTED, SqlError
from gridvitals.server.portals import Outcome, Portal, Prepared
from gridvitals.server.results.rows import text_rows
from gridvitals.server.results.types import Column
from gridvitals.server.session import Session
from gridvitals.server.variables import SPELLINGS

_NAME = r'(?:"(?:[^"]|"")*"|[^ "]+)'
_PHRASES = {
    "time zone": "timezone",
    "names": "client_encoding",
    "schema": "search_path",
    "session authorization": "session_authorization",
    "transaction isolation level": "transaction_isolation",
}
_SETTING = rf"(?:{'|'.join(_PHRASES)}|{_NAME}(?: \. {_NAME})*)"
_REFUSED = """alter analyze attach call checkpoint cluster comment copy create delete detach do drop
    export force grant import insert install listen load lock merge notify pragma reassign refresh
    reindex revoke security truncate update use vacuum"""


def run(session: Session, portal: Portal) -> Outcome:
    statement = portal.prepared.statement
    if statement.is_query:
        rows = session.query(statement, portal.parameters, portal.formats)
        return Outcome("SELECT {count}", rows)
    if statement.verb in _REFUSED.split():
        message = f"cannot execute {statement.verb.upper()}: the warehouse is read-only"
        raise SqlError(READ_ONLY, message)
    if statement.verb not in _COMMANDS:
        raise SqlError(SYNTAX, f'syntax error at or near "{statement.verb}"')
    return _COMMANDS[statement.verb](session, portal)


def describe(session: Session, prepared: Prepared) -> list[Column] | None:
    """The columns that a statement will return, without running it."""
    statement = prepared.statement
    session.require_usable(statement)
    if statement.is_query:
        return session.describe(statement, prepared.oids)
    if statement.verb == "explain":
        return [Column("QUERY PLAN")]
    if statement.verb == "execute":
        return describe(session, Prepared(_called(session, statement)))
    if statement.verb in ("show", "fetch"):  # neither does anything until its rows are read
        rows = run(session, Portal(prepared)).rows
        return rows.columns if rows else None
    return None


def _match(portal: Portal, pattern: str) -> re.Match[str]:
    """Match what follows the first word, with one space after each token."""
    verb, *words = portal.prepared.statement.words
    found = re.fullmatch(pattern, "".join(f"{word} " for word in words), re.DOTALL)
    if found is None:
        raise SqlError(SYNTAX, f"syntax error, or unsupported form of {verb.upper()}")
    return found


def _begin(session: Session, portal: Portal) -> Outcome:
    session.transaction.status = "T"
    return Outcome("BEGIN" if portal.prepared.statement.verb == "begin" else "START TRANSACTION")


def _end(session: Session, portal: Portal) -> Outcome:
    found = _match(
        portal,
        rf"(?:work |transaction )?(?:(and chain )|and no chain |to (?:savepoint )?({_NAME}) )?",
    )
    is_commit = portal.prepared.statement.verb in ("commit", "end")
    if found[2] and not is_commit:
        session.transaction.roll_back_to(unquote(found[2]))
        return Outcome("ROLLBACK")
    is_committed = is_commit and session.transaction.status != "E"
    session.end_transaction(is_committed=is_committed)
    session.transaction.status = "T" if found[1] else "I"
    return Outcome("COMMIT" if is_committed else "ROLLBACK")


def _savepoint(session: Session, portal: Portal) -> Outcome:
    session.transaction.save(unquote(_match(portal, rf"({_NAME}) ")[1]))
    return Outcome("SAVEPOINT")


def _release(session: Session, portal: Portal) -> Outcome:
    session.transaction.release(unquote(_match(portal, rf"(?:savepoint )?({_NAME}) ")[1]))
    return Outcome("RELEASE")


def _setting(phrase: str) -> str:
    return _PHRASES.get(phrase) or unquote(phrase.replace(" . ", ".")).lower()


def _set(session: Session, portal: Portal) -> Outcome:
    words = portal.prepared.statement.words
    if words[1:2] == ["transaction"] or words[1:3] == ["session", "characteristics"]:
        return Outcome("SET")
    found = _match(portal, rf"(local |session (?!authorization))?({_SETTING}) (?:to |= )?(.+)")
    name = _setting(found[2])
    given = words[1 + found.string[: found.start(3)].count(" ") :]
    value = "".join(", " if word == "," else unquote(word) for word in given)
    is_default = given in (["default"], ["local"])
    session.variables.set(name, None if is_default else value, is_local=found[1] == "local ")
    return Outcome("SET")


def _reset(session: Session, portal: Portal) -> Outcome:
    name = _setting(_match(portal, rf"({_SETTING}) ")[1])
    if name == "all":
        session.variables.reset()
    else:
        session.variables.set(name, None)
    return Outcome("RESET")


def _show(session: Session, portal: Portal) -> Outcome:
    name = _setting(_match(portal, rf"({_SETTING}) ")[1])
    if name != "all":
        return Outcome("SHOW", text_rows(**{SPELLINGS.get(name, name): [session.show(name)]}))
    names = sorted(session.variables.values)
    settings = [session.show(name) for name in names]
    return Outcome("SHOW", text_rows(name=names, setting=settings, description=[""] * len(names)))


def _discard(session: Session, portal: Portal) -> Outcome:
    what = _match(portal, r"(all|plans|sequences|temp|temporary) ")[1]
    if what == "all":
        session.portals.clear()
        session.prepared.clear()
        session.variables.reset()
    return Outcome(f"DISCARD {what.upper()}")


def _prepare(session: Session, portal: Portal) -> Outcome:
    found = _match(portal, rf"({_NAME}) (?:\( .*? \) )??as .+")
    statement = portal.prepared.statement
    query = statement.after(statement.words.index("as") + 1)
    if not query.is_query:
        raise SqlError(READ_ONLY, "only a query can be prepared: the warehouse is read-only")
    types = _arguments(statement.after(2))
    slots = [f"${number}" for number in range(1, query.parameter_count + 1)]
    typed = [f"cast({slot} as {type_})" for slot, type_ in zip(slots, types, strict=False)]
    query = substitute(query, typed + slots[len(typed) :])
    session.prepared.add(unquote(found[1]), Prepared(query))
    return Outcome("PREPARE")


def _execute(session: Session, portal: Portal) -> Outcome:
    statement = _called(session, portal.prepared.statement)
    return run(session, replace(portal, prepared=Prepared(statement)))


def _called(session: Session, statement: Statement) -> Statement:
    name = unquote(statement.after(1).verb or "''")
    return substitute(session.prepared.get(name).statement, _arguments(statement.after(2)))


def _arguments(statement: Statement) -> list[str]:
    """The items of the list in brackets that a statement starts with, if it does."""
    items, depth = [""], 0
    for token in statement.tokens if statement.verb == "(" else ():
        depth += (token in "([") - (token in ")]")
        if depth == 0:
            return [items[0].removeprefix("("), *items[1:]]
        if depth == 1 and token == ",":
            items.append("")
        else:
            items[-1] += token
    return []


def _deallocate(session: Session, portal: Portal) -> Outcome:
    name = _match(portal, rf"(?:prepare )?({_NAME}) ")[1]
    if name == "all":
        session.prepared.clear()
        return Outcome("DEALLOCATE ALL")
    session.prepared.get(unquote(name))
    session.prepared.discard(unquote(name))
    return Outcome("DEALLOCATE")


def _declare(session: Session, portal: Portal) -> Outcome:
    found = _match(portal, rf"({_NAME}) ((?:[a-z]+ )*?cursor (?:with hold |without hold )?for ).+")
    options = found[2].split()
    query = portal.prepared.statement.after(2 + len(options))
    if not query.is_query:
        raise SqlError(READ_ONLY, "a cursor must be for a query: the warehouse is read-only")
    if "with" not in options:
        session.transaction.require_block("DECLARE CURSOR")
    formats = [1] if "binary" in options else []
    cursor = Portal(Prepared(query), portal.parameters, formats, is_held="with" in options)
    session.portals.add(unquote(found[1]), cursor)
    try:
        cursor.outcome = replace(run(session, cursor), formats=formats)
    except Exception:
        session.portals.discard(unquote(found[1]))
        raise
    return Outcome("DECLARE CURSOR")


def _fetch(session: Session, portal: Portal) -> Outcome:
    if {"backward", "prior", "absolute", "relative", "first", "last", "-"} & set(
        portal.prepared.statement.words[1:-1]
    ):
        raise SqlError(UNSUPPORTED, "cursors can only move forward")
    found = _match(portal, rf"(?:next |forward )?(all |[0-9]{{1,18}} )?(?:from |in )?({_NAME}) ")
    cursor = session.portals.get(unquote(found[2])).outcome
    if cursor is None or cursor.rows is None:
        raise SqlError("55000", f"cursor {found[2]} has no rows to fetch")
    count = None if found[1] == "all " else int(found[1] or 1)
    fetched = Outcome("FETCH {count}", cursor.rows, cursor.formats, count, is_borrowed=True)
    if portal.prepared.statement.verb == "fetch":
        return fetched
    return Outcome(f"MOVE {sum(count for count, _ in session.read(fetched, None))}")


def _close(session: Session, portal: Portal) -> Outcome:
    name = _match(portal, rf"({_NAME}) ")[1]
    if name == "all":
        session.portals.clear()
    else:
        session.portals.get(unquote(name))
        session.portals.discard(unquote(name))
    return Outcome("CLOSE CURSOR")


def _explain(session: Session, portal: Portal) -> Outcome:
    options = _match(portal, r"(\( (?!select )[^()']* \) |(?:analy[sz]e |verbose )*).+")[1]
    query = portal.prepared.statement.after(1 + options.count(" "))
    if not query.is_query:
        raise SqlError(READ_ONLY, "only a query can be explained: the warehouse is read-only")
    analyze = bool(re.search(r"analy[sz]e (?!false|off)", options))
    return Outcome("EXPLAIN", session.explain(query, portal.parameters, analyze))


_COMMANDS: dict[str, Callable[[Session, Portal], Outcome]] = {
    "": lambda session, portal: Outcome(""),
    "unlisten": lambda session, portal: Outcome("UNLISTEN"),
    **dict.fromkeys(("begin", "start"), _begin),
    **dict.fromkeys(("commit", "end", "rollback", "abort"), _end),
    **dict.fromkeys(("fetch", "move"), _fetch),
    "savepoint": _savepoint,
    "release": _release,
    "set": _set,
    "reset": _reset,
    "show": _show,
    "discard": _discard,
    "prepare": _prepare,
    "execute": _execute,
    "deallocate": _deallocate,
    "declare": _declare,
    "close": _close,
    "explain": _explain,
}
