"""The home folder: settings, agents and toolkits."""
