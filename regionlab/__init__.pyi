from . import finite_memory as finite_memory
from .errors import InputError as InputError
from .errors import RegionlabError as RegionlabError
from .errors import SolverError as SolverError
from .errors import TooLargeError as TooLargeError
