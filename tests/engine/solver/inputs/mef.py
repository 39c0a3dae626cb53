"""Short ways to write the Open-PSA format."""


def tag(element, *children, **attributes):
    written = "".join(f' {key}="{value}"' for key, value in attributes.items() if value is not None)
    return f"<{element}{written}>{''.join(children)}</{element}>"


def tree(name, *definitions):
    return tag("define-fault-tree", *definitions, name=name)


def component(name, *definitions, role=None):
    return tag("define-component", *definitions, name=name, role=role)


def gate(name, connective, *operands, role=None):
    """An operand that is just a name is a basic event."""
    parts = [operand if operand.startswith("<") else basic(operand) for operand in operands]
    return tag("define-gate", tag(connective, *parts), name=name, role=role)


def defined(name, role=None):
    return tag("define-basic-event", name=name, role=role)


def basic(name):
    return tag("basic-event", name=name)


def event(name):
    return tag("event", name=name)


def group(name, *members):
    number = tag("float", value="0.1")
    parts = tag("members", *map(basic, members)), tag("distribution", number), tag("factor", number)
    return tag("define-CCF-group", *parts, name=name, model="beta-factor")
