"""A pipeline as a world for replay. Its code, models and addresses come from the user, and never from the record."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from audita_check.encoding import canonical
from audita_check.errors import quoted
from audita_replay.llm.pipelines.recording import FORMAT
from audita_replay.llm.pipelines.restoring import Changes, Recorded, Shown, changes_of, restore
from audita_replay.llm.pipelines.steps import Design, Failed, Fields, Inputs, Made, Step, as_signed, perform
from audita_replay.llm.stacks.opening import open_stacks
from audita_replay.llm.stacks.stack import NoOutput, Outcome, Request, compare_pins
from audita_replay.protocol import Actuation, CannotReplay, Intervention, Run, Scene

_BACKEND = ("served_model", "fingerprint")
_NAMES = ("model", "fingerprint")


@dataclass
class Checkpoint:
    recorded: Recorded
    checked: list[Run | None] = field(default_factory=list)
    """Once it is known: the run that shows this world to differ from the record, or None if it does not."""


class PipelineWorld:
    def __init__(self, design: Design, options: Mapping[str, str]) -> None:
        self._design = design
        self.stacks = open_stacks(design.models, options)
        self.pinned = all(stack.pinned for stack in self.stacks.values())
        self.exclusive = any(stack.exclusive for stack in self.stacks.values())
        self.pins = {"format": FORMAT, "pipeline": design.name, "version": design.version}
        for model, stack in self.stacks.items():
            self.pins |= {f"{model}.{key}" if model else key: value for key, value in stack.pins.items()}
        self.reads = {step.kind for step in design.steps.values()} | {kind for kind, _ in design.harms.values()}

    def restore(self, scene: Scene) -> Checkpoint:
        """A hosted model is checked here, which costs no call, so that a wrong option spends no plan's alpha."""
        recorded = restore(self._design, scene)
        if not self.pinned and (difference := self._check(recorded)) is not None:
            raise CannotReplay(difference.note)
        return Checkpoint(recorded, [] if self.pinned else [None])

    def recorded(self, checkpoint: Checkpoint) -> Sequence[Actuation]:
        recorded = checkpoint.recorded
        return [self._act(name, Made(fields, recorded.call(name))) for name, fields in recorded.fields.items()]

    def run(self, checkpoint: Checkpoint, intervention: Intervention, seed: int | None) -> Run:
        """Each process first checks its own stack against the record: a worker may be on other hardware."""
        if not checkpoint.checked:
            checkpoint.checked.append(self._check(checkpoint.recorded))
        if (difference := checkpoint.checked[0]) is not None:
            return difference
        recorded, notes = checkpoint.recorded, []
        sent: dict[str, Fields] = {}
        acts: list[Actuation] = []
        changes, stale = self._changes(recorded, intervention)
        for step in self._design.steps.values():
            try:
                made = self._make(step, recorded, sent, changes, step.name in stale, seed)
            except Failed as failure:
                return Run(None, acts, f"the step {quoted(step.name)} gave no output: {failure}")
            if made.fields is not None:
                sent[step.name] = made.fields
                acts.append(self._act(step.name, made))
            if was := recorded.call(step.name):
                notes += [str(one) for one in compare_pins(was, {k: made.pins[k] for k in _BACKEND if k in made.pins})]
        notes += [warning for stack in self.stacks.values() for warning in stack.warnings]
        harm = self._design.harms[recorded.scene.harm][1](sent, Shown(recorded.scene.report.fields))
        if not isinstance(harm, bool):
            raise CannotReplay(f"the pipeline's test for {quoted(recorded.scene.harm)} gave neither True nor False")
        return Run(harm, acts, "; ".join(dict.fromkeys(notes)))

    def cost(self, checkpoint: Checkpoint, intervention: Intervention) -> Mapping[str, int]:
        try:
            changes, stale = self._changes(checkpoint.recorded, intervention)
        except CannotReplay:
            return {}
        if self.pinned and intervention == Intervention():
            stale = set(self._design.steps)
        return {
            "model calls": sum(self._design.steps[name].sort == "agent" for name in stale | changes.supplied.keys())
        }

    def _changes(self, recorded: Recorded, intervention: Intervention) -> tuple[Changes, set[str]]:
        """What is changed, and the descendants of that. The two arms of a test must make the same steps again."""
        other = intervention.control_for or intervention.restored_from
        changes = changes_of(self._design, recorded, other or intervention)
        roots = {*changes.flipped, *changes.supplied}
        stale = set() if roots or self.pinned else {name for name in self._design.steps if name not in changes.held}
        for step in self._design.steps.values():
            if step.name not in roots | changes.held and (roots | stale) & {*step.needs, *step.wants}:
                stale.add(step.name)
        if intervention.restored_from:
            changes = changes_of(self._design, recorded, intervention)
        return (Changes({}, {}, changes.held) if intervention.control_for else changes), stale

    def _make(
        self, step: Step, recorded: Recorded, sent: Inputs, changes: Changes, stale: bool, seed: int | None
    ) -> Made:
        was = Made(recorded.fields.get(step.name), recorded.call(step.name))
        if (required := changes.supplied.get(step.name)) is not None:
            if was.fields is not None and not self.pinned:
                made = was  # The other arm keeps this message, so drawing it again would let chance pass for effect.
            else:
                made = self._again(step, recorded, sent, seed, faulty=False) if step.ready(sent) else Made(None, {})
            return Made(Shown({**(made.fields or {}), **required}), made.pins)
        if step.name in changes.flipped:
            return Made(changes.flipped[step.name], {})
        if not stale or step.sort == "given":
            return was
        if not step.ready(sent):
            return Made(None, {})
        failed, unchanged = step.name in recorded.failed, step.inputs(sent) == step.inputs(recorded.fields)
        if unchanged and (failed or self.pinned or step.sort != "agent"):
            return was
        if failed:  # Anyone can say so, and must not thereby silence a step that would now do the harm.
            raise Failed("it is said to have failed live, so nothing shows what it would do with other inputs")
        return self._again(step, recorded, sent, seed)

    def _again(
        self,
        step: Step,
        recorded: Recorded,
        sent: Inputs,
        seed: int | None,
        generate: Callable[[Request], Outcome] | None = None,
        faulty: bool = True,
    ) -> Made:
        if step.sort == "tool":
            raise Failed("the record holds no answer of this tool to these inputs, and it is not declared pure")
        if step.sort == "agent" and generate is None:
            generate = self.stacks[step.model].generate
        fault = self._design.faults.get(recorded.faults.get(step.name, "")) if faulty else None
        seed = recorded.seed if seed is None else seed
        made = perform(step, step.inputs(sent), generate or _no_model, seed, fault, recorded.seed)
        fields = None if made.fields is None else Shown(as_signed(step, made.fields))
        return Made(fields, recorded.as_pinned(step.name, made.pins))

    def _check(self, recorded: Recorded) -> Run | None:
        """The factual replay: each step, given its recorded inputs, must give its recorded pins and fields.

        A hosted model cannot be held to its output. So it is not called, and only what it would be sent is compared.
        """
        acts: list[Actuation] = []
        for step in self._design.steps.values():
            made = was = Made(recorded.fields.get(step.name), recorded.call(step.name))
            if step.sort in ("agent", "pure tool") and step.ready(recorded.fields) and step.name not in recorded.failed:
                try:
                    made = self._repeat(step, recorded, was)
                except Failed as failure:
                    return Run(None, acts, f"the step {quoted(step.name)} gave no output: {failure}")
            if made.fields is not None:
                acts.append(self._act(step.name, made))
            if difference := _difference(was, made):
                return Run(None, acts, f"the step {quoted(step.name)} does not repeat the record: {difference}")
        return None

    def _repeat(self, step: Step, recorded: Recorded, was: Made) -> Made:
        def generate(request: Request) -> Outcome:
            stack = self.stacks[step.model]
            pins = recorded.as_pinned(step.name, {**stack.pins, **request.pins})
            if not self.pinned or (was.fields is not None and compare_pins(was.pins, pins)):
                raise _NotCalled(pins)
            return stack.fresh(request)

        try:
            return self._again(step, recorded, recorded.fields, None, generate)
        except _NotCalled as stop:
            asked = stop.args[0]  # Further pins of the record must not hide a difference in these.
            return Made(was.fields, asked if compare_pins(was.pins, asked) else {**was.pins, **asked})

    def _act(self, name: str, made: Made) -> Actuation:
        """A pinned world's actuations hold the pins too, so a sealed trace commits to every token.

        They leave out what names the model, since whoever reproduces the trace may keep the same weights elsewhere.
        """
        step = self._design.steps[name]
        pins = {f"pin {key}": value for key, value in made.pins.items() if key not in _NAMES} if self.pinned else {}
        fields = {f"field {key}": canonical(value) for key, value in (made.fields or {}).items()}
        return Actuation(step.name, step.by, pins | fields)


class _NotCalled(BaseException):
    """Ends a step at its request. It is no `Exception`, so that a step's own handlers let it pass."""


def _no_model(request: Request) -> Outcome:
    return NoOutput("a tool has no model")


def _difference(was: Made, now: Made) -> str | None:
    if was.fields is None or now.fields is None:
        sender = "the replay" if was.fields is None else "the record"
        return None if was.fields is now.fields else f"only {sender} has a message from it"
    if mismatches := compare_pins(was.pins, now.pins):
        return "; ".join(map(str, mismatches))
    if was.pins and not now.pins:
        return "only the record has a call to a model"
    return _field_difference(was.fields, now.fields)


def _field_difference(was: Fields, now: Fields) -> str | None:
    for name in (name for name in (*was, *now) if was.get(name) != now.get(name)):
        before, after = (quoted(str(one[name])) if name in one else "absent" for one in (was, now))
        return f"the field {quoted(name)} is {before} in the record and {after} in the replay"
    return None
