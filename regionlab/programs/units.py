"""Exponents are computed in nats, and converted only in results."""

import math

from regionlab.support.errors import unknown

PER_NAT = {"nats": 1.0, "bits": 1 / math.log(2)}


def per_nat(unit: str) -> float:
    if not isinstance(unit, str) or unit not in PER_NAT:
        raise unknown("unit", unit, PER_NAT)
    return PER_NAT[unit]
