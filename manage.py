#!/usr/bin/env python
"""The same program as the `agentops` command."""

from agentops.cli import main

if __name__ == "__main__":
    main()
