"""Print the table of parameters that docs/reference.md holds."""

from __future__ import annotations

import json

from .settings import PARAMETERS


def parameter_table() -> str:
    lines = ["| Parameter | Default | Range | Live | Meaning |", "|---|---|---|---|---|"]
    for name, spec in PARAMETERS.items():
        default = f"{spec.default:.4g}" if spec.kind is float else json.dumps(spec.default)
        span = ", ".join(spec.choices) if spec.low is None else f"{spec.low:.10g} to {spec.high:.10g}"
        limits = f"{span} {spec.unit}".strip()
        lines.append(f"| `{name}` | `{default}` | {limits} | {'yes' if spec.live else 'no'} | {spec.description} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(parameter_table())
