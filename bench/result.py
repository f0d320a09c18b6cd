"""What a workload contributes to the tables."""

from dataclasses import dataclass

Row = dict[str, str]  # Cells by heading.
Result = dict[str, Row]  # A row for each table, by the table's title.


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.1 else f"{value:.3g} s"


@dataclass(frozen=True)
class Comparison:
    ours: float
    theirs: float
    finished: bool = True  # Otherwise the peer was stopped after `theirs` seconds.

    def their_time(self) -> str:
        return ("" if self.finished else "over ") + seconds(self.theirs)

    def ratio(self) -> str:
        return ("" if self.finished else "over ") + f"{self.theirs / self.ours:.2f}x"

    def verdict(self, target: float) -> str:
        if self.theirs >= target * self.ours:
            return "met"
        return "**missed**" if self.finished else "**not shown**"

    def judgement(self, target: float) -> Row:
        """As a row of its own, this goes into the table of all ratios and no other."""
        return {"ratio": self.ratio(), "target": f"{target:g}x", "result": self.verdict(target)}

    def cells(self, target: float) -> Row:
        return {"Nadir": seconds(self.ours), "peer's time": self.their_time(),
                **self.judgement(target)}
