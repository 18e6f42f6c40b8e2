"""Leaving out of the available sets what no action can observe.

Whether a source that is in no action is up changes no selection, and so no exponent. Where the
sets are many, the expansion therefore takes such a source to be always down, and each of its
sets stands for all that differ from it only in those sources. Policies name those sets.
"""

from regionlab.model.availability import MAX_LISTED_SETS, Availability, IndependentAvailability
from regionlab.model.model import Model, Selection


def drops_unobservable(model: Model) -> bool:
    """Whether the sets of the expansion and of policies leave out some sources."""
    law = model.availability
    if model.action_sets is None or not isinstance(law, IndependentAvailability):
        return False
    return not model.selectable.all() and law.set_count > MAX_LISTED_SETS


def observable_availability(model: Model) -> Availability:
    """The law of the sets that the expansion and policies name."""
    if not drops_unobservable(model):
        return model.availability
    return IndependentAvailability(model.availability.chances * model.selectable)


def observable_set(model: Model, up: Selection) -> Selection:
    """The set that stands for `up` in the expansion and in policies."""
    if not drops_unobservable(model):
        return up
    return tuple(source for source in up if model.selectable[source])
