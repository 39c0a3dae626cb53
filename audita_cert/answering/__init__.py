"""Records a party's journal late, and holds the recorder to the acknowledgements in it."""
