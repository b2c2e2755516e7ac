"""Try rmle from a clone, with only Python and pip: `python run.py example` or `python run.py test`.

Either command first installs rmle and what it needs into `.venv`, beside this file. Further
arguments to `test` go to pytest.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
FORMULA = "narr86 ~ pcnv + avgsen + tottime + ptime86"

# For each command: the extra that it needs, and the module that it runs, with its arguments.
COMMANDS = {
    "example": ("data", ["rmle", "glm", FORMULA, "crime1", "--family", "poisson"]),
    "test": ("test", ["pytest", "-q", "-n", "auto", "--maxprocesses", "4"]),
}


def run_module(arguments, **options):
    status = subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT, **options)
    if status:
        sys.exit(status)


def install(extra):
    """Install rmle with an extra, unless that was done since the requirements last changed."""
    requirements = (ROOT / "pyproject.toml").read_bytes()
    receipt = ENVIRONMENT / f"installed-{extra}.toml"
    if receipt.exists() and receipt.read_bytes() == requirements:
        return
    print(f"Installing rmle[{extra}] into {ENVIRONMENT}", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run_module(["pip", "install", "--quiet", "--editable", f".[{extra}]"], stdout=sys.stderr)
    receipt.write_bytes(requirements)


def main(command=None, *arguments):
    if command not in COMMANDS:
        sys.exit(__doc__)
    extra, module = COMMANDS[command]
    install(extra)
    run_module([*module, *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
