"""Running a command for a local workspace, under bubblewrap unless the settings say otherwise."""
