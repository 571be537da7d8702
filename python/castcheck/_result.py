"""What a check found."""

import json
from typing import Any, Literal


class Fields(dict[str, Any]):
    """An object of the JSON report, whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Result:
    """A result of the JSON report, with its fields as attributes. It is true if it is a pass."""

    id: str
    subject: str
    from_: str
    to: str
    rule: str
    rule_inferred: bool
    round: str
    parts: Fields
    device: Literal["cpu", "gpu"]
    device_name: str
    verdict: Literal["pass", "fail"]
    coverage: Literal["exhaustive", "directed", "sampled"]
    inputs: int
    mismatches: int
    classes: Fields
    choices: list[Fields]
    probes: Fields
    diagnosis: list[Fields]
    examples: list[Fields]
    digest: str
    builds: list[Fields]
    passes: list[Fields]
    directed_version: int
    interface: Fields
    seconds: float
    domain: str | None = None
    rule_caveat: str | None = None
    fits: list[str] | None = None
    variation: str | None = None
    stochastic: Fields | None = None
    trace: list[Fields] | None = None
    # What the function raised, if that is the finding.
    exception: BaseException | None = None

    def __init__(self, report: str, text: str, html: str) -> None:
        self._report = report
        self._text = text.rstrip("\n")
        self._html = html
        whole = json.loads(report, object_hook=Fields)
        (fields,) = whole.results
        vars(self).update(fields, from_=fields["from"], seconds=whole.seconds[fields.id])

    def to_json(self) -> str:
        """The report that `--json` writes, which `castcheck diff` can read."""
        return self._report

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html
