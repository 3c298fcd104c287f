"""What holds calls back: operators' pauses, and open circuits."""
