"""Every turn that a person may see."""
