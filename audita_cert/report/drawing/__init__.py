"""The report's pictures: the graph of messages and the chart of involvement."""
