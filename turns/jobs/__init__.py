"""Work outside a turn that must survive a restart."""
