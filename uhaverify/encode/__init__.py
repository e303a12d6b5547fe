"""Models to queries, each kind from its own definition and never through a translation."""
