"""Lifetimes, legal holds, and the erasure of content."""
