# Writes, reads and an instruction to ignore. A read must report the bit last written.
alphabet: w0 w1 r0 r1 i
("w0"("r0"|i)*|"w1"("r1"|i)*)*
