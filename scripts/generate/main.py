"""Writes the libraries' generated files, or with --check fails if one is stale."""

import argparse
import subprocess
import sys
from pathlib import Path

import api
import for_python
import for_typescript

ROOT = Path(__file__).parents[2]
NPM = ROOT / "packaging/npm"
PACKAGE = ROOT / "python/offhand"


def formatted(path: Path, text: str) -> str:
    ruff = str(Path(sys.executable).with_name("ruff"))
    steps = [[str(NPM / "node_modules/.bin/biome"), "format", f"--stdin-file-path={path}"]]
    if path.suffix == ".py":
        tidy_imports = ["check", "--fix-only", "--select=I,F401"]
        steps = [
            [ruff, *job, "--quiet", "--no-cache", f"--stdin-filename={path}"] for job in (tidy_imports, ["format"])
        ]
    for step in steps:
        text = subprocess.run(step, input=text, stdout=subprocess.PIPE, check=True, cwd=NPM, encoding="utf-8").stdout
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()

    described = api.load(arguments.binary)
    files = for_python.files(described, PACKAGE) | for_typescript.files(described, NPM / "src")
    files = {path: formatted(path, text) for path, text in files.items()}
    changed = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    left_over = [path for path in (PACKAGE / "_sync").glob("*.py") if path not in files]
    if arguments.check and (stale := changed + left_over):
        names = " ".join(str(path.relative_to(ROOT)) for path in stale)
        sys.exit(f"These are stale: {names}\nRun scripts/generate-libraries.")
    for path in changed:
        path.write_text(files[path])
    for path in left_over:
        path.unlink()


if __name__ == "__main__":
    main()
