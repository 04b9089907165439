"""The parameters of a case: which of them make a setting, and how they read."""

from collections.abc import Callable

from . import units

Params = dict[str, float | str]

# Values that go without saying. A report may hold them or leave them out.
IMPLIED: Params = {"idle": 0, "pipeline": 1, "threads": 1, "service-time": 0, "transport": "tcp", "arrival": "even"}
# These vary within a chart, so that a policy stands beside the default one, and beside peers that have none.
POLICY_KEYS = ("policy", "latency-budget")


def counted(noun: str) -> Callable[[float], str]:
    return lambda value: f"{value:,.0f} {noun}{'' if value == 1 else 's'}"


PHRASES: dict[str, Callable[[float], str]] = {
    "connections": counted("connection"),
    "idle": lambda value: f"{value:,.0f} idle",
    "size": units.size,
    "reply-size": lambda value: f"replies of {units.size(value)}",
    "service-time": lambda value: f"service time {units.duration(value)}",
    "rate": lambda value: f"{units.count(value)}/s offered",
    "threads": counted("thread"),
}


def of_setting(params: Params) -> Params:
    return {key: value for key, value in params.items() if key not in POLICY_KEYS and IMPLIED.get(key) != value}


def phrase(key: str, value: float | str) -> str:
    return f"{key} {value}" if isinstance(value, str) or key not in PHRASES else PHRASES[key](value)


def describe(params: Params) -> str:
    keys = [key for key in PHRASES if key in params] + sorted(params.keys() - PHRASES.keys())
    return units.text(", ".join(phrase(key, params[key]) for key in keys))


def describe_policy(params: Params) -> str:
    """Empty for the default policy."""
    policy, budget = params.get("policy", "balanced"), params.get("latency-budget")
    if policy == "efficiency" and isinstance(budget, int | float):
        return f"{policy}, {units.duration(budget)}"
    return "" if policy == "balanced" else str(policy)
