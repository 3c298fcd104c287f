"""What an action will look like. A preview is made once, from what the action's hash covers."""
