"""Follow outlines through videos and bags with the Condensation particle filter."""

from __future__ import annotations

import argparse
import importlib
import os
import re
import sys
from collections.abc import Sequence

# Each is a module here with a docstring, add_arguments(parser) and run(args). Only the one that runs is imported.
COMMANDS = {
    "track": "track outlines through a video or a folder of frames",
    "replay": "run a bag through the node's pipeline, without ROS",
    "select": "mark a target on a frame, and save it or send it to the node",
    "learn": "learn a target's shape and motion from tracks or masks",
    "evaluate": "score a track against masks, boxes or a stored track",
    "models": "fetch the pretrained models, for the pip extra `learned`",
}


def main(arguments: Sequence[str] | None = None) -> int:
    # The tracker's matrices are too small to gain from threads, which would only spin. NumPy reads this on import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(prog="condensation", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers = {
        name: commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        for name, summary in COMMANDS.items()
    }
    name = parser.parse_args(arguments[:1] or ["--help"]).command
    try:
        command = importlib.import_module(f".{name}", __package__)
        parsers[name].description = command.__doc__
        command.add_arguments(parsers[name])
        # argparse would take the value in `--box -5,10,40,40` for an option, unless it holds a space.
        values = [f" {word}" if re.match(r"-[\d.]+,", word) else word for word in arguments[1:]]
        return command.run(parsers[name].parse_args(values))
    except (ValueError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"condensation {name}: error: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
