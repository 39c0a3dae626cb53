"""From the steps of one trace to its messages: who said what to whom, and what each used or only saw."""
