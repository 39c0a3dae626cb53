"""What every part of the engine uses. Nothing here knows about logs."""
