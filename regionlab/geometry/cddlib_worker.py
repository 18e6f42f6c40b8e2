"""Run as a script, because a call into cddlib cannot be interrupted but a process can be ended.

Reads rows [b, −a] of a·x ≤ b as JSON, and prints for each vertex the rows that it lies on.
"""

import json
import sys

import cdd

if __name__ == "__main__":
    matrix = cdd.matrix_from_array(json.load(sys.stdin), rep_type=cdd.RepType.INEQUALITY)
    incidence = cdd.copy_incidence(cdd.polyhedron_from_matrix(matrix))
    json.dump([sorted(rows) for rows in incidence], sys.stdout)
