"""A benchmark on an earlier commit's code, and then on this folder's, in one run.

python benchmarks/before_after.py COMMIT SCRIPT [ARGUMENT...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SHIPPED = ("analysis", "assets", "dashboard", "precomputed")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    commit, script, *arguments = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        (package := Path(scratch, "exprism")).mkdir()
        archive = subprocess.check_output(["git", "archive", commit, *SHIPPED], cwd=HERE.parent)
        subprocess.run(["tar", "-x"], input=archive, cwd=package, check=True)
        for title, extra in ((f"Before: {commit}", {"PYTHONPATH": scratch}), ("After", {})):
            print(title, flush=True)
            subprocess.run([sys.executable, HERE / script, *arguments], env=os.environ | extra, check=True)


if __name__ == "__main__":
    main()
