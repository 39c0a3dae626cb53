"""A valid certificate as one page of HTML, for a reader with no training in causality. The page decides nothing."""
