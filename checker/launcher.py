"""The `__main__.py` of audita-check.pyz. Any Python can parse it, so that one too old is told what to do."""

import os
import sys


def refuse(message, remedy):
    # type: (str, str) -> int
    sys.stderr.write("error: " + message + "\n help: " + remedy + "\n")
    return 2


def launch():
    # type: () -> int
    sys.dont_write_bytecode = True
    if sys.version_info < (3, 11):  # noqa: UP036
        message = "the checker needs Python 3.11 or later, and this is " + sys.version.split()[0]
        return refuse(message, "install a current Python, and run this file with it")
    if "PYTHONPATH" in os.environ:
        # An empty part of PYTHONPATH names the current folder, which may hold whatever came with the certificate.
        sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(".")]
    try:
        import cryptography.hazmat.primitives.asymmetric.ed25519  # noqa: F401
    except Exception as error:
        message = "the checker needs the Python package `cryptography`, which did not load: " + repr(error)
        return refuse(message, "run `" + sys.executable + " -m pip install cryptography`, or use your system's package")
    try:
        from audita_check.cli import main
    except Exception as error:  # Python would exit 1, which means that a certificate is invalid.
        return refuse("the checker did not load: " + repr(error), "this file may be damaged: get a fresh copy")
    return main()


sys.exit(launch())
