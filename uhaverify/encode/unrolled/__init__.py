"""The reference encoding: one SMT query over a word of symbolic length, from the definitions."""
