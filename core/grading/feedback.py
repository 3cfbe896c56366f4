"""What a learner is told."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, get_args

Verdict = Literal["pass", "partial", "fail"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Feedback:
    """`advice` is an answer's hint or a code check's suggestions; `strengths` are its correct aspects."""

    verdict: Verdict
    summary: str
    advice: tuple[str, ...] = ()
    strengths: tuple[str, ...] = ()

    @property
    def texts(self) -> tuple[str, ...]:
        """In the order in which they are read."""
        return self.summary, *self.strengths, *self.advice

    def with_texts(self, texts: tuple[str, ...]) -> "Feedback":
        advice_start = 1 + len(self.strengths)
        return Feedback(self.verdict, texts[0], texts[advice_start:], texts[1:advice_start])

    def encode(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def decode(cls, stored: str) -> "Feedback":
        fields = json.loads(stored)
        return cls(fields["verdict"], fields["summary"], tuple(fields["advice"]), tuple(fields["strengths"]))
