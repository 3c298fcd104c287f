"""Git, outside of any sandbox: starting files, diffs, commits, pushes and pull requests."""
