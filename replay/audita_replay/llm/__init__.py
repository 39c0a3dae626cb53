"""Language-model pipelines that are recorded live and replayed. Importing this package loads no model library."""

from .cache import CachedStack
from .pipeline import Pipeline
from .recording import Transcript
from .stack import NoOutput, Reply, Request, Stack, Turn, open_stack
from .steps import Ask, Fields, Inputs

__all__ = [
    "Ask",
    "CachedStack",
    "Fields",
    "Inputs",
    "NoOutput",
    "Pipeline",
    "Reply",
    "Request",
    "Stack",
    "Transcript",
    "Turn",
    "open_stack",
]
