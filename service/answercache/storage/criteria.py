"""What an invalidation selects. The same rule is asked of rows in SQL, and of an arriving answer in Python."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, select

from answercache.storage.tables import entries, labels


@dataclass(frozen=True)
class Criteria:
    """Everything must hold. With nothing given, every entry is selected."""

    # An entry's column is one of these values, or is not this one.
    one_of: dict[str, list[str]] = field(default_factory=dict)
    other_than: dict[str, str] = field(default_factory=dict)
    # For each kind (sources, tags, group), the entry has at least one of these labels.
    labelled: dict[str, list[str]] = field(default_factory=dict)

    def select_entry(self, columns: Mapping[str, Any], its_labels: Collection[str]) -> bool:
        return (
            all(columns.get(name) in values for name, values in self.one_of.items())
            and all(columns[name] != value for name, value in self.other_than.items())
            and all(any(label in its_labels for label in wanted) for wanted in self.labelled.values())
        )

    def conditions(self, namespace: str | None = None) -> list[ColumnElement[bool]]:
        owners = select(labels.c.entry_id)
        conditions: list[ColumnElement[bool]] = []
        if namespace is not None:
            owners = owners.where(labels.c.namespace == namespace)
            # Joining on nothing hides the column from the planner, which would otherwise scan the whole namespace.
            has_better_index = self.labelled or self.one_of.keys() & {"id", "tenant", "principal", "actor"}
            conditions.append((entries.c.namespace + "" if has_better_index else entries.c.namespace) == namespace)
        return [
            *conditions,
            *(entries.c[name].in_(values) for name, values in self.one_of.items()),
            *(entries.c[name] != value for name, value in self.other_than.items()),
            *(entries.c.id.in_(owners.where(labels.c.label.in_(wanted))) for wanted in self.labelled.values()),
        ]

    def encode(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)


@lru_cache(maxsize=1024)
def decode_criteria(text: str) -> Criteria:
    return Criteria(**json.loads(text))
