"""Reading a long text a little at a time, for a model that has only its reference."""
