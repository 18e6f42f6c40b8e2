"""Honest certificates to tamper with."""

import json
from functools import cache

import regionlab as rl


def copy_of(result):
    assert result.verified, result.reasons
    return json.loads(json.dumps(result.proof.certificate))


def remembered(make):
    """Makes the verification once, and gives a fresh copy of its certificate at each call."""
    made = cache(make)
    return lambda *arguments: copy_of(made(*arguments))


def flaw(certificate):
    result = rl.verify_certificate(certificate)
    assert not result.verified
    assert result.gap is None
    return result.reasons[0]
