"""The hash chain that makes a record tamper-evident."""
