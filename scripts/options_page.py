"""Prints docs/options.md, from the command's own help."""

import re
import subprocess
from pathlib import Path

COMMAND = Path(__file__).parents[1] / "build/waza"
NAMES = re.compile(r"^  (\w+) {2,}[A-Z]", re.MULTILINE)
OPTIONS = re.compile(r"^  (--[\w-]+(?: \S+)?)(?: {2,}|\n +)(.+)", re.MULTILINE)


def help_of(*words: str) -> str:
    return subprocess.check_output([COMMAND, *words, "--help"], text=True)


def main() -> None:
    verbs = NAMES.findall(help_of())
    methods = [f"learn {method}" for method in NAMES.findall(help_of("learn"))]
    users: dict[tuple[str, str], list[str]] = {}
    for line in *verbs, *methods:
        for option in OPTIONS.findall(help_of(*line.split())):
            if line.split()[0] not in users.setdefault(option, []):
                users[option].append(line)
    print("# Options\n\nDefaults are in brackets. Python takes the same names as keywords, with `_` for `-`.")
    print("`make docs` writes this page.\n\n| Option | Verbs | Meaning |\n| --- | --- | --- |")
    for (option, meaning), lines in sorted(users.items()):
        where = "all" if lines == verbs else ", ".join(lines).replace(", ".join(methods), "learn")
        print("| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{option}`", where, meaning)) + " |")


if __name__ == "__main__":
    main()
