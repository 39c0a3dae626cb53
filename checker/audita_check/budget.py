"""Limits on the work that a certificate can make its reader do (E6, P2)."""

from audita_check.errors import Rejected

MAX_STEPS = 50_000_000
MAX_WORK = 200_000_000


class Budget:
    """Counts work before it is done. Work past the limit rejects the certificate, by `rule` and for `reason`."""

    def __init__(self, rule: str, limit: float, reason: str) -> None:
        self.rule, self.left, self.reason = rule, limit, reason

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise Rejected(self.rule, self.reason)


def evaluation_budget() -> Budget:
    """E6. For duties and slices. A step is about one operator applied or one item visited."""
    return Budget("E6", MAX_STEPS, f"evaluating the rules takes more than {MAX_STEPS} steps")


def proof_budget(limit: float = MAX_WORK) -> Budget:
    """P2. For proofs of grades. A unit is about one literal read."""
    return Budget("P2", limit, f"checking the grades takes more than {limit} units of work")
