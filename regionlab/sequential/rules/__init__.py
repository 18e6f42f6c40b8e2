"""Sampling rules. Each file here is one rule, named after the file, and defines:

DESCRIPTION: a few words for reports and help.
FOLLOWS_POLICIES: whether the rule draws its selections from the test's policies.
sampler(test): the rule, ready to run. See `regionlab.sequential.sampling.sampler`.

A rule that follows policies may also define `policies(model, aim)`, for a test that was given none.
"""
