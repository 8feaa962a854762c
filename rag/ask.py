"""python -m rag.ask "question": the same as rag ask."""

import sys

from rag.cli import main

if __name__ == "__main__":
    sys.exit(main(["ask", *sys.argv[1:]]))
