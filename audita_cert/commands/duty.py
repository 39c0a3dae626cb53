"""`audita duty`: the tools for those who write a registry, and for those who must read one."""

from audita_cert.commands import duty_check, duty_lsp, duty_reading, duty_source, duty_test, duty_try
from audita_cert.commands.parsing import Commands, command, listing


def register(commands: Commands) -> None:
    examples = ["audita duty check site.duty", "audita duty try --help"]
    parser = command(
        commands, "duty", None, "check, test, try, read and format a registry of duties", examples=examples
    )
    family = parser.family()
    for module in (duty_check, duty_test, duty_try, duty_reading, duty_source, duty_lsp):
        module.register(family)
    parser.description = f"{parser.description}\n\n{listing('commands', parser.commands.values())}"
