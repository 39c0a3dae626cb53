"""Replay: the protocol through which a world is plugged in, and the trials that test a cause against it."""

from audita_replay.protocol import Actuation, CannotReplay, Intervention, Message, Run, Scene, World, WorldFactory

__all__ = ["Actuation", "CannotReplay", "Intervention", "Message", "Run", "Scene", "World", "WorldFactory"]
