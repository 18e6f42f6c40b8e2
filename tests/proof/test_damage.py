import json
from functools import partial, reduce
from operator import getitem

from hypothesis import given, settings
from hypothesis import strategies as st

import regionlab as rl
from tests.proof import (
    test_added_rows,
    test_by_truth,
    test_checker,
    test_orbits,
    test_states,
    test_vertex_lists,
    test_views,
)

HONEST = {
    "stored": lambda: json.loads(test_checker.STORED.read_text()),
    "flat": partial(test_checker.honest, "hard/flat"),
    "orbits": partial(test_orbits.honest, 4),
    "slice": test_views.honest_slice,
    "vertices": test_vertex_lists.honest,
    "states": test_states.honest,
    "by truth": test_by_truth.honest,
    "rows": test_added_rows.honest_closing,
}


def paths(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (*path, key)
            yield from paths(node[key], (*path, key))


JUNK = [None, True, "", "inf", -1, 0, 0.5, 7, 10**400, 1e308, float("inf"), [], [[]], {}, [0], ...]


@settings(max_examples=250)
@given(st.sampled_from(list(HONEST)), st.data())
def test_any_damage_gives_an_answer_or_one_clear_error(name, data):
    certificate = HONEST[name]()
    path = data.draw(st.sampled_from(list(paths(certificate))))
    parent, junk = reduce(getitem, path[:-1], certificate), data.draw(st.sampled_from(JUNK))
    if junk is ...:
        del parent[path[-1]]
    else:
        parent[path[-1]] = junk
    try:
        result = rl.verify_certificate(certificate)
    except rl.InputError as error:
        assert "not a certificate" in str(error)
    else:
        assert result.reasons or result.gap <= 1e-9
        assert "erified." in str(result)
