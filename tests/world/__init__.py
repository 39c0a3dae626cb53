"""A simulated world, which judges the product by what really happened. `laws` says what must hold.

`invention` makes up a `plot`. `world` plays it out among real agents and a real recorder, and keeps each party's true
history. `truth` says from those who kept which duty. `hearing` asks the product, and `laws` compares the two.
"""
