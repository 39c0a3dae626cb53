"""Replay of recorded incidents: planning, running and sealing, and reproducing what was sealed."""

from audita_cert.replaying.reproducing import reproduce
from audita_cert.replaying.sealing import replay
from audita_cert.replaying.simulating import simulate

__all__ = ["replay", "reproduce", "simulate"]
