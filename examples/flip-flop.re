# Writes, reads and noise. A read must be followed by the bit that was last written.
alphabet: w r i 0 1
(w0(r0|i[01])*|w1(r1|i[01])*)*
