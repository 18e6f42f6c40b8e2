"""Run as a script, because a call into cddlib cannot be interrupted but a process can be ended.

Reads rows [b, −a] of a·x ≤ b as JSON, and prints for each vertex the rows that it does not lie on.
"""

import json
import sys

import cdd

if __name__ == "__main__":
    rows = json.load(sys.stdin)
    matrix = cdd.matrix_from_array(rows, rep_type=cdd.RepType.INEQUALITY)
    incidence = cdd.copy_incidence(cdd.polyhedron_from_matrix(matrix))
    every = set(range(len(rows)))
    print(json.dumps([list(every - on) for on in incidence]))
