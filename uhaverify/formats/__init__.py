"""Files and inline text, in and out."""
