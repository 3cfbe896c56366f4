"""What an ingest run says of itself."""

from msgspec import Struct, field

from parsers.records import Problem


class Findings(Struct):
    """`failures` are sources that could not be read; `held_back` are slugs with errors."""

    problems: list[Problem] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    held_back: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def error(self, path: str, message: str, line: int = 1) -> None:
        self.problems.append(Problem(path=path, line=line, severity="error", message=message))

    def warn(self, path: str, message: str, line: int = 1) -> None:
        self.problems.append(Problem(path=path, line=line, severity="warning", message=message))

    def errors_first(self) -> list[Problem]:
        return sorted(self.problems, key=lambda problem: (problem.severity, problem.path, problem.line))


class Report(Struct, frozen=True):
    """`embedded`, `reused` and `removed` count steps."""

    version: str
    tutorials: int
    steps: int
    embedded: int
    reused: int
    removed: int
    changed: bool
    findings: Findings


class Receipt(Struct, frozen=True):
    """Stored with each publish, so that the next run can tell that it has nothing to do."""

    fingerprint: str
    report: Report
