"""CaDiCaL, with its LRAT trace turned into lemmas of the draft.

python-sat offers no LRAT, so this calls its extension module directly. That is why its version is pinned.
"""

import ctypes
import os
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import IO, Self

import pysolvers

from audita_cert.common.files import temporary_folder_is_full
from audita_cert.solver.budget import Budget
from audita_cert.solver.encoding import Encoder
from audita_cert.solver.proof import Clause, Reason
from audita_check.grades.kernel import TRUE_LITERAL

SLICE = 2000
"""Conflicts between two looks at the clock."""
LITERALS_PER_CONFLICT = 200
CLAUSES_PER_CONFLICT = 5
"""What else takes as long as a conflict: a call on a formula of this many literals, and loading this many clauses."""
OPTIONS = {"lrat": 1, "binary": 0, "phase": 0, "lucky": 0, "elim": 0}

_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_fclose, _ferror = (
    ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)((name, ctypes.CDLL("ucrtbase" if os.name == "nt" else None)))
    for name in ("fclose", "ferror")
)


def _release(solver: object, descriptor: int, stream: object, file: IO[bytes]) -> None:
    """python-sat opens a C stream on the descriptor that it is given, and has no call that closes it."""
    pysolvers.cadical195_del(solver, descriptor)  # First, because the solver may write as long as it lives.
    _fclose(_pointer_in(stream, None))
    file.close()


class Prover:
    """A solver that knows the circuit defeats the outcome. It loads each gate when that is first needed."""

    def __init__(self, encoder: Encoder, budget: Budget, watched: Sequence[int], opaque: Iterable[int] = ()) -> None:
        """A solution gives the values of the `watched` atoms. The gates of `opaque` atoms are never loaded."""
        self.encoder, self.budget = encoder, budget
        self._solver = pysolvers.cadical195_new()
        for name, value in OPTIONS.items():
            pysolvers.cadical195_set(self._solver, name, value)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        descriptor = os.dup(self._file.fileno())  # The stream and the file each close their own.
        self._stream = pysolvers.cadical195_tracepr(self._solver, descriptor)
        # The budget can run out while clauses are loaded, before any `with` has this prover.
        self._release = weakref.finalize(self, _release, self._solver, descriptor, self._stream, self._file)
        self._release.atexit = False  # Another thread may still be solving then.
        self._trace = _Trace()
        self._local: dict[int, int] = {}
        self._unencoded: list[int] = []
        self._conflicts = 0
        self.true: set[int] = set()
        """After a satisfiable call: the watched atoms that are true."""
        self._watched = len(watched)
        for atom in watched:
            self._name(atom)
        self._loaded = {lit for atom in opaque for lit in (atom, -atom)}
        self._load([lit for atom in watched for lit in (atom, -atom)])
        self.add([(TRUE_LITERAL,), (encoder.draft.theory.circuit.defeat,)])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pysolvers.flushpr(self._stream)
        try:
            self._require_whole_trace()
            self._file.seek(0)
            self._trace.text = self._file.read()
        finally:
            self._release()

    def _require_whole_trace(self) -> None:
        """CaDiCaL goes on in silence when a write fails, and its trace then lacks steps."""
        if _ferror(_pointer_in(self._stream, None)):
            raise temporary_folder_is_full()

    def _name(self, lit: int) -> int:
        self._trace.atoms.append(abs(lit))
        variable = len(self._trace.atoms) - 1
        self._local[abs(lit)], self._local[-abs(lit)] = variable, -variable
        return self._local[lit]

    def add(self, reasons: Iterable[Reason]) -> None:
        self._load([], reasons)

    def _load(self, wanted: list[int], reasons: Iterable[Reason] = ()) -> None:
        """Add these clauses, and those of every gate that they or the wanted literals rely on."""
        local, loaded, gates = self._local, self._loaded, self.encoder.draft.gates

        def add(reason: Reason, defining: int) -> None:
            lits = reason if isinstance(reason, tuple) else reason.lits
            wanted.extend([lit for lit in lits if lit not in loaded and lit != defining])
            pysolvers.cadical195_add_cl(self._solver, [local.get(lit) or self._name(lit) for lit in lits])
            self._trace.inputs.append(reason)

        before = len(self._trace.inputs)
        for reason in reasons:
            add(reason, 0)
        while wanted:
            if (lit := wanted.pop()) in loaded:
                continue
            loaded.add(lit)
            if lit not in local:
                self._name(lit)
            if abs(lit) in gates:
                clauses = self.encoder.clauses(lit)
                if clauses is None:
                    self._unencoded.append(lit)
                    wanted += self.encoder.draft.meaning(lit).lits
                for clause in clauses or ():
                    add(clause, -lit)
            if len(self._trace.inputs) > before + SLICE:
                before = len(self._trace.inputs)
                self.budget.spend(SLICE // CLAUSES_PER_CONFLICT)
        self.budget.spent += (len(self._trace.inputs) - before) // CLAUSES_PER_CONFLICT

    def _solve(self, assumptions: list[int]) -> bool:
        status = 0
        while not status:
            self.budget.spend(1 + len(self._local) // LITERALS_PER_CONFLICT)
            pysolvers.cadical195_cbudget(self._solver, SLICE)
            status = pysolvers.cadical195_solve_lim(self._solver, assumptions, 0)
            self._require_whole_trace()
            conflicts = pysolvers.cadical195_acc_stats(self._solver)["conflicts"]
            self.budget.spent += conflicts - self._conflicts
            self._conflicts = conflicts
        return bool(status > 0)

    def core(self, assumptions: Sequence[int]) -> list[int] | None:
        """Some of the assumptions that cannot all hold. If they all can, None, and `true` is set."""
        self._load([lit for lit in assumptions if lit not in self._loaded])
        local, atoms = [self._local.get(lit) or self._name(lit) for lit in assumptions], self._trace.atoms
        while self._solve(local):
            model = pysolvers.cadical195_model(self._solver) or []
            if self._unencoded:
                true = {atoms[lit] for lit in model if lit > 0}
                false = {-atom if atom in true else atom for atom in atoms}
                broken = (self.encoder.explain(lit, false) for lit in self._unencoded if lit not in false)
                if clauses := [clause for clause in broken if clause]:
                    self.add(clauses)
                    continue
            self.true = {atoms[lit] for lit in model[: self._watched] if lit > 0}
            return None
        return [atoms[lit] if lit > 0 else -atoms[-lit] for lit in self._failed(local)]

    def _failed(self, assumptions: list[int]) -> list[int]:
        self._trace.inputs.append(None)  # The clause of the failed assumptions takes a number, but is not traced.
        return pysolvers.cadical195_core(self._solver, assumptions) or []

    def lemma(self, assumptions: Sequence[int]) -> Clause:
        """Rule out assumptions that are known not to hold together."""
        if (core := self.core(assumptions)) is None:
            raise RuntimeError("CaDiCaL finds a solution where the engine knows of none")
        return self.refutation(core)

    def refutation(self, core: Sequence[int]) -> Clause:
        """The clause that rules out a core. Its hints can be read once this prover is closed.

        CaDiCaL does not trace the last step under assumptions. So a new variable implies the core, and the trace
        shows that it is false.
        """
        trace = self._trace
        trace.atoms.append(0)
        switch, clause = len(trace.atoms) - 1, [-lit for lit in core]
        trace.switches[-switch] = clause
        for lit in core:
            pysolvers.cadical195_add_cl(self._solver, [-switch, self._local[lit]])
            trace.inputs.append(None)
        self._solve([switch])
        self._failed([switch])
        return Clause(clause, partial(trace.conclusion, -switch))


class _Trace:
    def __init__(self) -> None:
        self.text = b""
        self.atoms = [0]
        """The atom that each of the solver's variables stands for."""
        self.inputs: list[Reason | None] = []
        """The clauses given to the solver, with None for those of a switch."""
        self.switches: dict[int, list[int]] = {}
        self._switch: dict[int, int] = {}

    @cached_property
    def _index(self) -> tuple[dict[int, bytes], dict[int, Reason | None], dict[int, int]]:
        """The derived lines and the input clauses by number, and the number of each unit or empty clause."""
        lines: dict[int, bytes] = {}
        units: dict[int, int] = {}
        for line in self.text.splitlines():
            number, first, second, _ = (line + b" ").split(b" ", 3)
            if first != b"d":
                lines[int(number)] = line
                if b"0" in (first, second):
                    units.setdefault(int(first), int(number))
        self.text = b""
        # Input clauses take, in order, the numbers that derived clauses leave free.
        free = (number for number in range(1, len(lines) + len(self.inputs) + 1) if number not in lines)
        return lines, dict(zip(free, self.inputs, strict=False)), units

    def conclusion(self, switch: int) -> list[Reason]:
        lines, _, units = self._index
        return self._hints(lines[units.get(switch) or units[0]], switch)

    def _hints(self, line: bytes, switch: int) -> list[Reason]:
        """A lemma with a switch has the core's clause in its place. Then the clauses of the switch say nothing new."""
        lines, reasons, _ = self._index
        hints = []
        for number in map(int, line.partition(b" 0 ")[2].split()[:-1]):
            if number not in reasons:
                reasons[number] = self._lemma(number, lines[number])
            if (reason := reasons[number]) and self._switch.get(number, switch) == switch:
                hints.append(reason)
        return hints

    def _lemma(self, number: int, line: bytes) -> Clause:
        lits, switch = [], 0
        for lit in map(int, line.partition(b" 0 ")[0].split()[1:]):
            if lit in self.switches:
                switch = self._switch[number] = lit
                lits += self.switches[lit]
            else:
                lits.append(self.atoms[lit] if lit > 0 else -self.atoms[-lit])
        return Clause(list(dict.fromkeys(lits)), partial(self._hints, line, switch))
