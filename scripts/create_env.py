"""Creates a conda environment with py-rattler, for machines that have no conda client."""

import asyncio
import sys
from pathlib import Path

import rattler
import yaml


async def create(prefix: str, file: str) -> None:
    wanted = yaml.safe_load(Path(file).read_text())
    channels = [name for name in wanted["channels"] if name != "nodefaults"]
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(channels, wanted["dependencies"], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(*sys.argv[1:]))
