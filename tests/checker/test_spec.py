"""The specification and the checker stay in step."""

import ast
import re
import sys

from tests.support import ROOT

SOURCES = {path: path.read_text() for path in (ROOT / "checker/audita_check").rglob("*.py")}
SPEC = "\n".join(path.read_text() for path in (ROOT / "spec").glob("*.md"))
RULES = re.findall(r"^\*\*([A-Z]\d+)\.\*\*", SPEC, re.MULTILINE)


def test_each_rule_is_defined_once_and_each_that_is_named_is_defined():
    assert len(RULES) == len(set(RULES))
    letters = "".join({rule[0] for rule in RULES})
    for text in (SPEC, *SOURCES.values()):
        assert set(re.findall(rf"(?<![\w+/\[-])[{letters}][1-9]\d?\b", text)) <= set(RULES)


def test_each_rejection_names_a_rule():
    calls = [node for text in SOURCES.values() for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)]
    rules = [call.args[0] for call in calls if getattr(call.func, "id", "") == "Rejected"]
    assert {rule.value for rule in rules if isinstance(rule, ast.Constant)} <= set(RULES)
    assert len(rules) > 100


def test_the_checker_imports_only_the_standard_library_and_cryptography_and_never_asserts():
    nodes = [node for text in SOURCES.values() for node in ast.walk(ast.parse(text))]
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    assert {module.partition(".")[0] for module in modules} - sys.stdlib_module_names == {
        "audita_check",
        "cryptography",
    }
    assert not any(isinstance(node, ast.Assert) for node in nodes)


def test_only_the_verifier_makes_evidence():
    shipped = [path for folder in ("audita_cert", "checker", "dsl", "replay") for path in (ROOT / folder).rglob("*.py")]
    makers = {"/".join(path.parts[-2:]) for path in shipped if re.search(r"\bEvidence\(", path.read_text())}
    # The gate feeds its own through the same reader.
    assert makers <= {"record/excerpt.py", "evaluation/memory_log.py", "gate/history.py"}
