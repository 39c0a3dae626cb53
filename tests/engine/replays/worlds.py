"""Worlds of a user's own, as `--world tests.engine.replays.worlds:NAME` loads them."""

import random
from pathlib import Path

from audita_replay import Actuation, CannotReplay, Run
from audita_replay.facility.world import Facility


class Drifted(Facility):
    """A later build of the simulator, whose robots accelerate a little harder."""

    def restore(self, scene):
        checkpoint = super().restore(scene)
        aisles = [
            a._replace(robot=a.robot._replace(acceleration=a.robot.acceleration + 40)) for a in checkpoint.layout.aisles
        ]
        return checkpoint._replace(layout=checkpoint.layout._replace(aisles=aisles))


class Fragile(Facility):
    """It crashes on a flipped run for as long as the option says so."""

    def __init__(self, options):
        super().__init__({})
        self.broken = options.get("broken") == "yes"

    def run(self, checkpoint, intervention, seed):
        if self.broken and intervention.withheld:
            raise ZeroDivisionError("the disk is on fire")
        return super().run(checkpoint, intervention, seed)


class Hungry(Facility):
    """Like an engine that takes a whole GPU. It notes each time that it is loaded."""

    exclusive = True

    def __init__(self, options):
        super().__init__({})
        with Path(options["journal"]).open("a") as journal:
            journal.write("loaded\n")


class Coin:
    """Not pinned: the harm comes at one rate as recorded and at another when flipped, and some runs fail."""

    pinned, reads = False, ("status",)

    def __init__(self, options):
        self.pins = options
        self.rates = {key: float(options.get(key, 0)) for key in ("factual", "flipped", "failing")}

    def restore(self, scene):
        return scene

    def recorded(self, scene):
        return [Actuation(m.kind, m.author, m.fields) for m in scene.messages if m.kind == "status"]

    def run(self, scene, intervention, seed):
        chance = random.Random(seed).random
        flipped = intervention.withheld or intervention.replaced or intervention.supplied
        if flipped and chance() < self.rates["failing"]:
            raise CannotReplay("the endpoint timed out")
        return Run(chance() < self.rates["flipped" if flipped else "factual"], self.recorded(scene))

    def cost(self, scene, intervention):
        return {"tosses": 1}


class Leaky(Coin):
    """Not pinned: only the first planner's command matters, and without it the harm still comes now and then."""

    def run(self, scene, intervention, seed):
        first = next(message for message in scene.messages if message.name == "drive-A-1")
        return Run(random.Random(seed).random() < (0.2 if first.id in intervention.replaced else 0.98))
