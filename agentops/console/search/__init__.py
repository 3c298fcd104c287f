"""The search box: an id leads to its page, and anything else to the turns that hold it."""
