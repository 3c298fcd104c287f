"""The life of an approval request. The caller holds the lock and the transaction."""
