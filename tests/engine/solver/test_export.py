"""What is written for outside tools says what Audita proved."""

import json
import random

import cvc5
import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

from audita_cert.attribution.smt import smtlib
from audita_cert.solver import prove_grades
from audita_check.grades.model import Variable, owners
from audita_check.grades.model_file import read_model
from audita_check.output.export import export_files
from bench import families
from tests.engine.solver import oracle, veripb
from tests.engine.solver.generate import random_groups, random_model, to_product
from tests.support import EXAMPLES, run


def cvc5_answers(script):
    solver = cvc5.Solver(terms := cvc5.TermManager())
    solver.setOption("incremental", "true")
    parser = cvc5.InputParser(solver, symbols := cvc5.SymbolManager(terms))
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "model")
    answers = []
    while not (command := parser.nextCommand()).isNull():
        answers += command.invoke(solver, symbols).split()
    return answers


@pytest.mark.parametrize("seed", range(15))
def test_cvc5_finds_the_same_least_cost_in_the_smtlib(seed):
    model = random_model(random.Random(seed))
    costs = [len(flipped) + len(held) for flipped, held in oracle.causes(model)]
    product = to_product(model)
    hostile = Variable("x\n(assert false)|", product.variables[0].equation, product.variables[0].owner)
    script = smtlib(type(product)((hostile, *product.variables[1:]), product.outcome))
    for most in (min(costs), min(costs) - 1) if costs else ():
        script += f"(assert (<= (+ flips holds) {most}))(check-sat)\n"
    assert cvc5_answers(script) == (["sat", "sat", "unsat"] if costs else ["unsat"])


@given(st.integers(0, 2**48).map(random.Random), st.booleans())
def test_an_independent_checker_accepts_each_refutation(chance, by_party):
    model = random_model(chance)
    proof = prove_grades(to_product(model), random_groups(chance, model), by_party=by_party)
    if files := export_files(to_product(model), proof, by_party=by_party):
        veripb.verify(files["opb"], files["pbp"])


@pytest.mark.parametrize("family", [families.backups(6), families.vote(9), families.tree(30, 30)])
def test_z3_reads_the_formula_and_it_fails_only_by_denying_the_bounds(family, tmp_path):
    model = read_model(family[0])
    files = export_files(model, prove_grades(model, list(owners(model).values())))
    veripb.verify(files["opb"], files["pbp"])
    *facts, _denial = files["opb"].splitlines()
    weakened = "\n".join([*facts, "+1 x1 >= 1 ;\n"])
    for text, answer in (files["opb"], z3.unsat), (weakened, z3.sat):
        (tmp_path / "formula.opb").write_text(text)
        solver = z3.Optimize()
        solver.from_file(str(tmp_path / "formula.opb"))
        assert solver.check() == answer
    with pytest.raises(veripb.Invalid):
        veripb.verify(weakened, files["pbp"])


def test_the_checker_exports_a_model_certificate_and_overwrites_nothing(tmp_path):
    certificate, folder = tmp_path / "cert.json", tmp_path / "out"
    run("audita", "solve", EXAMPLES / "models/rock-throwing.json", "--out", certificate)
    assert json.loads(run("audita-check", certificate, "--export", folder, "--json").stdout)["valid"]
    veripb.verify((folder / "grades.opb").read_text(), (folder / "grades.pbp").read_text())
    assert '"billy throws": no cause has it' in (folder / "grades.opb").read_text()
    again = run("audita-check", certificate, "--export", folder)
    assert (again.returncode, "not empty" in again.stderr) == (2, True)


def test_the_checker_exports_the_proofs_of_an_incident(tmp_path):
    record, certificate, warehouse = tmp_path / "log", tmp_path / "cert.json", EXAMPLES / "warehouse"
    run("audita", "import", warehouse / "redundancy.jsonl", "--registry", warehouse / "warehouse.duty", "--out", record)
    run("audita", "audit", record, "--out", certificate)
    assert run("audita-check", certificate, "--trust", f"{record}.trust", "--export", tmp_path / "out").returncode == 0
    formulas = sorted((tmp_path / "out").glob("*.opb"))
    assert "1-grades.opb" in [path.name for path in formulas]
    for path in formulas:
        veripb.verify(path.read_text(), path.with_suffix(".pbp").read_text())
