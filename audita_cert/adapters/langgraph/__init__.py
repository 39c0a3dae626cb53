"""LangGraph: each node signs as a principal, and cites the messages behind the state that it read.

The state carries, for each of its keys, the messages that wrote it. So the citations follow LangGraph's own fan-out,
fan-in and loops, and come back with a checkpoint. origins.py keeps them, survival.py says which of a key's writers are
still behind its value, and reading.py watches a node's input. nodes.py and tool_loop.py record what nodes return.
"""

try:
    from audita_cert.adapters.langgraph.graph import RecordedGraph
    from audita_cert.adapters.langgraph.origins import RecordedState
    from audita_cert.adapters.langgraph.reading import seen, sources
    from audita_cert.adapters.langgraph.tool_loop import request
except ImportError as error:
    raise ImportError("this adapter needs LangGraph: pip install 'audita-cert[langgraph]'") from error

__all__ = ["RecordedGraph", "RecordedState", "request", "seen", "sources"]
