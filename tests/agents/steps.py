"""What the scripted model can do in one reply."""

from dataclasses import dataclass, field


@dataclass
class Say:
    text: str


@dataclass
class Shell:
    command: str


@dataclass
class Write:
    path: str
    content: str


@dataclass
class Read:
    """Only Claude Code is given this step, and `Replace`."""

    path: str


@dataclass
class Replace:
    """Replaces a text everywhere in a file that has been read."""

    path: str
    old: str
    new: str


@dataclass
class CallChorus:
    """Calls a tool over MCP."""

    tool: str
    arguments: dict[str, str] = field(default_factory=dict)


@dataclass
class Refuse:
    """The provider answers with an error: `rate`, `quota` or `login`."""

    reason: str


Step = Say | Shell | Write | Read | Replace | CallChorus | Refuse
