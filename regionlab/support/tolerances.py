"""When two numbers count as equal. Each is relative, for numbers scaled to about 1.

They are in rising order, and each leaves room for the errors of those before it.
"""

# A sum that should be exact, such as of probabilities, is off by a few units in the last place.
LAST_DIGITS = 1e-15
# What a pivot or a matrix product leaves of an entry that is really 0.
NOISE = 1e-13
# What a whole formula, or a whole solve of a well-scaled linear program, may be off by.
ROUNDING = 1e-12
# A constraint with less slack than this binds, and a gain smaller than this is no gain. Testing
# against ROUNDING itself would let the error of one solve decide.
TIGHT = 1e-11
# What "exact" means to a user: a result lies within this factor of the true one.
ACCURACY = 1e-9
# What an interior-point solver's answer to a conic program may be off by.
CONIC_ERROR = 1e-7
