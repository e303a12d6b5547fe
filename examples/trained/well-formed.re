# A flip-flop word is well formed if a write comes first, and only its last read is in doubt.
alphabet: w0 w1 r0 r1 i
("w0"("r0"|i)*|"w1"("r1"|i)*)+("r0"|"r1")
