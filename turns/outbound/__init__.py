"""Messages to other systems, for notifications and callbacks alike."""
