"""Build the offline page: `python3 -m page.build [OUT]`. The same source always gives the same bytes.

Nothing is compressed here, since compressors differ. The packages go in as their registries serve them, and the checker
as `make checker` builds it, so each can be taken out again and compared.
"""

import base64
import hashlib
import html
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from string import Template

from checker import build as checker

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
REPORT = ROOT / "audita_cert/report"
DOWNLOADS = ROOT / "build/page"
PIP = ["-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
ONE_WHEEL = ["--platform=manylinux2014_x86_64", "--python-version=3.11"]
"""The same on every system. MarkupSafe has none without compiled code, which a browser skips."""


def download(package: dict[str, str]) -> bytes:
    """From the registry that npm or pip is set to use. Nothing in it is run."""
    kept = DOWNLOADS / package["sha256"]
    if kept.is_file() and _sha256(data := kept.read_bytes()) == package["sha256"]:
        return data
    name = package.get("npm") or package["pip"]
    command = ["npm", "pack", "--ignore-scripts"] if "npm" in package else [sys.executable, *PIP, *ONE_WHEEL]
    with tempfile.TemporaryDirectory() as folder:
        if (result := subprocess.run([*command, name], cwd=folder, capture_output=True, text=True)).returncode:
            raise OSError(f"cannot download {name}: {result.stderr.strip()}")
        data = next(Path(folder).iterdir()).read_bytes()
    if _sha256(data) != package["sha256"]:
        raise OSError(f"{name} has the SHA-256 {_sha256(data)}, which is not the one in page/packages.toml")
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(data)
    return data


def report_archive() -> bytes:
    """The report's code and templates. The engine's own `__init__.py` would load the rest of it."""
    paths = [*checker.modules(REPORT), *(path for path in REPORT.glob("templates/*.*") if path.stem.isidentifier())]
    sources = {path.relative_to(ROOT).as_posix(): path for path in paths if path.suffix in (".py", ".html", ".css")}
    return checker.zipped(sources | {"audita_cert/__init__.py": HERE / "__init__.py", "bridge.py": HERE / "bridge.py"})


def page() -> bytes:
    packages = tomllib.loads(_text(HERE / "packages.toml"))
    parts = {name: download(package) for name, package in packages.items()}
    parts |= {"checker": checker.archive(), "report": report_archive()}
    style, script = _text(REPORT / "templates/style.css", HERE / "page.css"), _text(HERE / "page.js")
    # No request can be made, and no script can run but this one and those that it unpacks.
    policy = (
        f"default-src 'none'; script-src '{_source(script)}' 'wasm-unsafe-eval' blob:; worker-src blob:; "
        f"style-src '{_source(style)}'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    filled = Template(_text(HERE / "page.html")).substitute(
        policy=policy,
        style=style,
        script=script,
        worker=_text(HERE / "signatures.js", HERE / "worker.js"),
        version=re.findall('__version__ = "(.+)"', _text(ROOT / "checker/audita_check/__init__.py"))[0],
        checker=_sha256(parts["checker"]),
        credits=html.escape("; ".join(package["credit"] for package in packages.values())),
        parts="\n".join(
            f'<script type="text/plain" data-part="{name}">{base64.b64encode(data).decode()}</script>'
            for name, data in parts.items()
        ),
    )
    return filled.encode()


def _text(*paths: Path) -> str:
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _source(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"


if __name__ == "__main__":
    sys.exit(checker.write("the offline page", page, "audita-check.html", 0o644, "with npm and pip installed, "))
