"""From Markdown to a PDF."""
