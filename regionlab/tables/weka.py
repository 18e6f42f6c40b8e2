"""Weka's ARFF files, read by liac-arff."""

import re

import arff
import pandas as pd

from regionlab.support.errors import InputError

_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute[ \t]+(?P<name>'(?:\\.|[^'\n])*'|".*?"|[^\s{]+)[ \t]*"""
    r"(?P<kind>\{.*\}|\w+).*$",
    re.IGNORECASE | re.MULTILINE,
)
# liac-arff has no type for dates, and would cut the fraction off an "integer", which Weka keeps.
_KINDS = {"date": "string", "integer": "numeric"}


def read_arff(text: str) -> pd.DataFrame:
    text = re.sub(r"(?im)^[ \t]*@relation\b.*$", "@relation table", text, count=1)
    try:
        content = arff.loads(_ATTRIBUTE.sub(_plain_attribute, text))
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"this is not valid ARFF: {error} Mend the file there.") from None
    return pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])


def _plain_attribute(line: re.Match[str]) -> str:
    """Weka allows tabs, and a range or a comment after the type. liac-arff does not."""
    return f"@attribute {line['name']} {_KINDS.get(line['kind'].lower(), line['kind'])}"
