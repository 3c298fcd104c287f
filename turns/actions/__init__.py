"""What people can do. One verb a file, with its permission check and its transaction."""
