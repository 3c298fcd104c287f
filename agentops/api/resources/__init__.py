"""One resource a file: how it is presented, how it is filtered, and its routes."""
