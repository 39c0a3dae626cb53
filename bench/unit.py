"""The unit U in which speed targets are set, so that they carry over from one machine to another."""

import time
from typing import Any

WAYS = 16


def measure_unit(ways: int = WAYS) -> float:
    """The seconds that `actualcauses`, in exact mode, takes to list the causes of a 16-way redundancy."""
    from actualcauses import SCM, SystemModel

    names = [f"x{n}" for n in range(ways)]

    class Redundancy(SystemModel):  # type: ignore[misc]
        def __call__(self, context: list[int], intervention: Any = ()) -> list[int]:
            forced = dict(intervention)
            values = [forced.get(name, value) for name, value in zip(names, context, strict=True)]
            return [*values, int(any(values))]

    model = SCM(
        V=[*names, "harm"],
        U=[f"u{n}" for n in range(ways)],
        D=(0, 1),
        u=[1] * ways,
        model=Redundancy(phi=lambda state: state[-1], psi=sum),
        dag={name: [] for name in names} | {"harm": names},
    )
    start = time.perf_counter()
    model.find_causes(ISI=True, max_steps=-1, beam_size=-1)
    seconds = time.perf_counter() - start
    if [set(cause) for cause in model.causes] != [set(names)]:
        raise RuntimeError(f"actualcauses found the wrong causes: {model.causes}")
    return seconds


def bare_check(count: int = 3000) -> tuple[float, float]:
    """Wall and CPU seconds for one Ed25519 check, with the checker's library."""
    from audita_cert import PrivateKey
    from audita_check.record.notes import verifies

    key = PrivateKey()
    signature = key.sign(message := bytes(400))
    wall, cpu = time.perf_counter(), time.thread_time()
    for _ in range(count):
        verifies(key.public, signature, message)
    return (time.perf_counter() - wall) / count, (time.thread_time() - cpu) / count


if __name__ == "__main__":
    print(f"U = {measure_unit():.2f} s")
