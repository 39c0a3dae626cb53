import os

from hypothesis import HealthCheck, settings

# Property tests are seeded. AUDITA_CASES=10000 turns the quick slice into a full run.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("AUDITA_CASES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
