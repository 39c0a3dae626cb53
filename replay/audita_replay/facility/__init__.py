"""A simulated facility: its physics, the incidents drawn in it, and the world that replays them."""
