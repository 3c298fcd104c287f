"""The pages that say why a request was not served."""
