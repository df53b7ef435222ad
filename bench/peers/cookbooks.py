"""Generates cookbooks with the shape of a real repository's, the same ones each time."""

import math
import random
from pathlib import Path

COOKBOOKS = 80
MEDIAN_BYTES = 850
FILES = (
    "README.md",
    "attributes/default.rb",
    "libraries/helpers.rb",
    "recipes/default.rb",
    "recipes/server.rb",
    "resources/site.rb",
    "files/default/check.sh",
    "templates/default/config.erb",
    "templates/default/logrotate.erb",
    "templates/default/service.erb",
)
WORDS = ("action", "backup", "cache", "group", "listen", "mode", "owner", "package", "path", "port", "service", "user")


def text(chance: random.Random) -> str:
    # Above the median, because each metadata.rb is far below it.
    size = int(chance.lognormvariate(math.log(MEDIAN_BYTES * 1.15), 1.1))
    lines = ""
    while len(lines) < size:
        lines += f'{chance.choice(WORDS)} "{"/".join(chance.choices(WORDS, k=2))}-{chance.randrange(10_000)}"\n'
    return lines[:size] + "\n"


def generate(folder: Path) -> None:
    chance = random.Random(1)
    names = [f"cookbook{number:02}" for number in range(COOKBOOKS)]
    for number, name in enumerate(names):
        needs = chance.sample(names[:number], min(number, chance.randint(0, 6)))
        files = {path: text(chance) for path in FILES}
        files["metadata.rb"] = f'name "{name}"\nversion "1.0.0"\n' + "".join(f'depends "{it}"\n' for it in needs)
        for path, content in files.items():
            file = folder / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content)
