"""The MQTT tap: a subscriber, the mapping from topics to kinds, and the recording of what is heard."""
