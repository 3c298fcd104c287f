"""What Daytona and Vercel have in common: a sandbox runs for a lease, then stops with its files."""
