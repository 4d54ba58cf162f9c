"""Print pip constraints that pin what users install to the oldest versions declared."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = [project["optional-dependencies"][name] for name in ("plot", "models", "cluster")]
for requirements in (project["dependencies"], *extras):
    for requirement in requirements:
        print(re.sub(r"\[.*\]", "", requirement).replace(">=", "==", 1))
