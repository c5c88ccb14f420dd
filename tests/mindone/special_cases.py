"""The architectures for which the general rules give no working tiny model, or no inputs."""

from dataclasses import dataclass, field


@dataclass
class Case:
    """Changes to the tiny settings, more inputs, another class, and a maker of the defaults."""

    changes: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)
    kind: str | None = None
    defaults: object = None


SPECIAL = {}
