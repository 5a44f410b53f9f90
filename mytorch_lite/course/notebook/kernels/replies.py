"""Reads a kernel's reply to a cell. The cell's code may have put anything at all into it."""

from typing import Any

_LONGEST_HEADLINE = 1000


def normalise(reply: dict[str, Any]) -> None:
    """Give the reply's status and its error the types that Jupyter's protocol promises."""
    if reply.get("status") == "ok":
        reply.pop("ename", None)
        return
    lines = reply.get("traceback")
    reply.update(
        status="error",
        ename=str(reply.get("ename", "Aborted"))[:100],
        evalue=str(reply.get("evalue", "")),
        traceback=list(map(str, lines)) if isinstance(lines, list) else [],
    )


def payloads_of(reply: dict[str, Any]) -> list[Any]:
    return payloads if isinstance(payloads := reply.get("payload"), list) else []


def facts_in(reply: dict[str, Any]) -> dict[str, Any]:
    """Return what the reply adds to `cells.facts_of`."""
    facts: dict[str, Any] = {}
    for payload in payloads_of(reply):
        match payload:
            case {"stopped_at": int(line)}:
                facts["stopped_at"] = line
            case {"skipped": list(lines)}:
                facts["skipped"] = [line for line in lines[:1000] if isinstance(line, int)]
            case {"headline": str(headline), "mistake": str() | None as name, "unwritten": blank}:
                facts["failure"] = {
                    "headline": headline[:_LONGEST_HEADLINE],
                    "mistake": name and name[:_LONGEST_HEADLINE],
                    "unwritten": bool(blank),
                }
    return facts
