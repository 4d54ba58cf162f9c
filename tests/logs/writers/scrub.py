"""Take this machine's paths and name out of logs: python scrub.py FOLDER PATH..."""

import re
import sys
import zipfile
from pathlib import Path

folder, *paths = sys.argv[1:]


def scrubbed(content):
    for path in paths:
        content = content.replace(path.encode(), b".")
    content = re.sub(rb'(?m)^  "pretty_env_info": .*\n', b"", content)
    return re.sub(rb' hostname="[^"]*"', b"", content)


for file in [*Path(folder).rglob("*")]:
    if file.suffix == ".parquet":  # Windows could not check it out.
        file.rename(file.with_name(file.name.replace("|", "_")))
    elif file.suffix in (".json", ".jsonl", ".xml"):
        file.write_bytes(scrubbed(file.read_bytes()))
    elif file.suffix == ".eval":
        with zipfile.ZipFile(file) as archive:
            members = [(member, archive.read(member)) for member in archive.infolist()]
        if any(scrubbed(content) != content for _, content in members):
            with zipfile.ZipFile(file, "w") as archive:
                for member, content in members:
                    archive.writestr(member, scrubbed(content))
