"""Run a zipapp once for each list of arguments on standard input, in one process, so that it is compiled only once."""

import io
import json
import runpy
import sys
from contextlib import redirect_stdout

zipapp, answers = sys.argv[1], []
for arguments in json.load(sys.stdin):
    sys.argv[1:] = arguments
    with redirect_stdout(io.StringIO()) as output:
        try:
            runpy.run_path(zipapp, run_name="__main__")
        except SystemExit as exit:
            answers.append([exit.code, output.getvalue()])
json.dump([sys.modules["audita_check.certificates.check"].__file__, answers], sys.stdout)
