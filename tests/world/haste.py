"""Makes a long run cheaper, and changes no result. The slice in the default tests runs without it.

The recorder, the auditor and the checker each read the same statements, signatures and registries. Those readings are
pure functions, so here they share their results.
"""

import gc
import sys
from functools import cache, lru_cache

from audita_cert import PrivateKey, cli
from audita_check.encoding import canonical, parse
from audita_check.record import entries, notes
from audita_check.registry import declarations

REMEMBERED = 2048


def hurry():
    read_registry = declarations.read_registry
    read_text = lru_cache(32)(lambda text: read_registry(parse(text)))
    pure = entries.read_statement, entries.read_entry, entries.statement_id
    quicker = {function: lru_cache(REMEMBERED)(function) for function in pure}
    quicker |= {read_registry: lambda core: read_text(canonical(core)), notes.verifies: _knowing_what_was_signed()}
    for module in [module for name, module in sys.modules.items() if name.startswith("audita_")]:
        for function, quick in quicker.items():
            if vars(module).get(function.__name__) is function:
                setattr(module, function.__name__, quick)
    cli.build_parser = cache(cli.build_parser)
    gc.freeze()
    gc.set_threshold(50_000)


def _knowing_what_was_signed():
    """A signature that a key has just made of these very bytes is good. Any other is verified."""
    sign, verifies, made = PrivateKey.sign, lru_cache(REMEMBERED)(notes.verifies), set()

    def sign_and_remember(key, data):
        if len(made) > REMEMBERED:
            made.clear()
        made.add((key.public, signature := sign(key, data), data))
        return signature

    PrivateKey.sign = sign_and_remember
    return lambda *claim: claim in made or verifies(*claim)
