"""Worker processes with a deadline and a cap on memory, alone, in batches or on a cluster."""
