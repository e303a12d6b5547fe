"""Models as pictures: each kind of picture builds a `Scene`, and each file format writes one."""
