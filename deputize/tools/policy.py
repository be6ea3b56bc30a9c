"""Which tool calls may run, which need a person's approval, and which never run."""

import json
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Discriminator, Tag, model_validator

from deputize.errors import ConfigError
from deputize.schemas.base import Written
from deputize.schemas.questions import ApprovalTimeout, Role
from deputize.tools.tool import Tool, Toolset, require_tool

Decision = Literal["allow", "ask", "deny"]


class FileSearch(Tool):
    """A tool that shows lines of any file, so that a rule on `read_file` would not hold."""


class Rule(Written):
    """Matches calls by the tool's name and by their arguments. `*` and `?` are wildcards."""

    tool: str
    arguments: dict[str, str | bool] = {}
    """A pattern for each argument that matters. A value that is not text is matched as JSON."""
    approver: Role | None = None
    """Under `ask`: the role whose holders decide, in place of the caller."""
    approval_timeout: ApprovalTimeout | None = None
    """Under `ask`: seconds after which a call that nobody has decided counts as denied."""

    def matches(self, tool: str, arguments: dict[str, Any]) -> bool:
        return fnmatchcase(tool, self.tool) and all(
            name in arguments and _like(arguments[name], pattern)
            for name, pattern in self.arguments.items()
        )


_NameOrRule = Annotated[
    Annotated[str, Tag("tool")] | Annotated[Rule, Tag("rule")],
    Discriminator(lambda given: "tool" if isinstance(given, str) else "rule"),
]


class Policy(Written):
    """`deny` wins over `ask`, and `ask` over `allow`. A rule may be just a tool's name."""

    allow: list[_NameOrRule] = []
    ask: list[_NameOrRule] = []
    deny: list[_NameOrRule] = []
    default: Decision = "allow"
    """For a call that no rule matches."""

    @model_validator(mode="after")
    def _check_approvers(self) -> Self:
        for decision, rule in self.rules():
            if decision != "ask" and (rule.approver or rule.approval_timeout):
                raise ValueError(
                    f"the `{decision}` rule for {rule.tool} asks nobody, so it takes no approver "
                    "and no approval_timeout. Move it under `ask`"
                )
        return self

    def asking(self, tool: str, arguments: dict[str, Any]) -> Rule | None:
        """The `ask` rule for a call. One with an approver wins, wherever it is in the list."""
        rules = [rule for d, rule in self.rules() if d == "ask" and rule.matches(tool, arguments)]
        return min(rules, key=lambda rule: rule.approver is None, default=None)

    def decide(self, tool: str, arguments: dict[str, Any]) -> Decision:
        for decision, rule in self.rules():
            if rule.matches(tool, arguments):
                return decision
        return self.default

    def hides(self, tool: str) -> bool:
        """Whether every call of a tool is denied, so that a model need not hear of it."""
        named = [(d, rule) for d, rule in self.rules() if fnmatchcase(tool, rule.tool)]
        if any(decision == "deny" and not rule.arguments for decision, rule in named):
            return True
        return self.default == "deny" and all(decision == "deny" for decision, _ in named)

    def check_names(self, tools: Sequence[Tool], toolsets: Sequence[Toolset]) -> None:
        """A misspelt rule would never match, and so would forbid nothing."""
        for decision, rule in self.rules():
            if not set(rule.tool) & set("*?["):
                require_tool(f"The `{decision}` rule", rule.tool, rule.arguments, tools, toolsets)
        for each in tools:
            if isinstance(each, FileSearch) and (
                min(self._strictness(each.name)) < max(self._strictness("read_file"))
            ):
                raise ConfigError(
                    f"{each.name} would show files that the policy keeps from read_file. "
                    "Take it out of the agent's tools, or move those files out of the workspace."
                )

    def _strictness(self, tool: str) -> list[int]:
        """The decisions that some call of a tool can get, from 0 for `allow` to 2 for `deny`."""
        named = [(d, rule) for d, rule in self.rules() if fnmatchcase(tool, rule.tool)]
        named.append((self.default, Rule(tool=tool)))
        last = next(at for at, (_, rule) in enumerate(named) if not rule.arguments)
        return [get_args(Decision).index(decision) for decision, _ in named[: last + 1]]

    def rules(self) -> list[tuple[Decision, Rule]]:
        """Every rule, strongest first."""
        lists: dict[Decision, list[_NameOrRule]] = {
            "deny": self.deny,
            "ask": self.ask,
            "allow": self.allow,
        }
        return [
            (decision, Rule(tool=rule) if isinstance(rule, str) else rule)
            for decision, rules in lists.items()
            for rule in rules
        ]


def _like(value: Any, pattern: str | bool) -> bool:
    if isinstance(pattern, bool):
        return value is pattern
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return fnmatchcase(text, pattern.replace("[", "[[]"))
