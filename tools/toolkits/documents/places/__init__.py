"""Where documents are kept, and what may be opened there."""
