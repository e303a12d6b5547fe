; uhaverify translate, up to length 3
; A is examples/subsequence.ltl
; B is its translation to brasp

(set-option :produce-models true)
(set-logic QF_BV)

; The word has `length` symbols, at most 3. To read it off a model, take the first `length` of w1,
; w2, ... as unsigned numbers: 0 is "a", 1 is "b", 2 is "c".
; in@i says that position i is in the word; values at other positions are never used. Below, x@i is
; x at position i, and @start and @end are the markers. A value that is constant, or equal to an
; earlier one, is used as such and may get no name.
(declare-const length (_ BitVec 2))
(declare-const w1 (_ BitVec 2))
(assert (bvule w1 #b10))
(declare-const w2 (_ BitVec 2))
(assert (bvule w2 #b10))
(declare-const w3 (_ BitVec 2))
(assert (bvule w3 #b10))
(define-fun in@1 () Bool (bvule #b01 length))
(define-fun in@2 () Bool (bvule #b10 length))
(define-fun in@3 () Bool (bvule #b11 length))
(define-fun w1=a () Bool (= w1 #b00))
(define-fun w1=b () Bool (= w1 #b01))
(define-fun w1=c () Bool (= w1 #b10))
(define-fun w2=a () Bool (= w2 #b00))
(define-fun w2=b () Bool (= w2 #b01))
(define-fun w2=c () Bool (= w2 #b10))
(define-fun w3=a () Bool (= w3 #b00))
(define-fun w3=b () Bool (= w3 #b01))
(define-fun w3=c () Bool (= w3 #b10))

; A is an LTL formula, all of whose operators are strict. Readout: end. Source:
; "examples/subsequence.ltl".
; A.f1 := P "a"
(define-fun A.f1@1 () Bool false)
(define-fun A.f1@2 () Bool (and in@1 w1=a))
(define-fun A.f1@3 () Bool (or A.f1@2 (and in@2 w2=a)))
(define-fun A.f1@end () Bool (or A.f1@3 (and in@3 w3=a)))
; A.f2 := "b" & A.f1
(define-fun A.f2@1 () Bool false)
(define-fun A.f2@2 () Bool (and w2=b A.f1@2))
(define-fun A.f2@3 () Bool (and w3=b A.f1@3))
(define-fun A.f2@end () Bool false)
; A.ab := P A.f2
(define-fun A.ab@1 () Bool false)
(define-fun A.ab@2 () Bool false)
(define-fun A.ab@3 () Bool (and in@2 A.f2@2))
(define-fun A.ab@end () Bool (or A.ab@3 (and in@3 A.f2@3)))
; A.f4 := P "c"
(define-fun A.f4@1 () Bool false)
(define-fun A.f4@2 () Bool (and in@1 w1=c))
(define-fun A.f4@3 () Bool (or A.f4@2 (and in@2 w2=c)))
(define-fun A.f4@end () Bool (or A.f4@3 (and in@3 w3=c)))
; A.f5 := !A.f4
(define-fun A.f5@1 () Bool true)
(define-fun A.f5@2 () Bool (not A.f4@2))
(define-fun A.f5@3 () Bool (not A.f4@3))
(define-fun A.f5@end () Bool (not A.f4@end))
; A.f6 := A.ab & A.f5
(define-fun A.f6@1 () Bool false)
(define-fun A.f6@2 () Bool false)
(define-fun A.f6@3 () Bool (and A.ab@3 A.f5@3))
(define-fun A.f6@end () Bool (and A.ab@end A.f5@end))
; Whether A accepts the word.
(define-fun A.accepts () Bool A.f6@end)

; B is a B-RASP program; @i.j is a score or value at (i, j). Readout: end. Source: "the result".
; B.V1 := leftmost [j<i, "a"(j)] true : false
(define-fun B.V1@1 () Bool false)
(define-fun B.V1@2 () Bool w1=a)
(define-fun B.V1@3 () Bool (or w1=a w2=a))
(define-fun B.V1@end () Bool (or (and in@1 w1=a) (or (and in@2 w2=a) (and in@3 w3=a))))
; B.V2 := "b" & B.V1
(define-fun B.V2@1 () Bool false)
(define-fun B.V2@2 () Bool (and w2=b w1=a))
(define-fun B.V2@3 () Bool (and w3=b B.V1@3))
(define-fun B.V2@end () Bool false)
; B.ab := leftmost [j<i, B.V2(j)] true : false
(define-fun B.ab@1 () Bool false)
(define-fun B.ab@2 () Bool false)
(define-fun B.ab@3 () Bool B.V2@2)
(define-fun B.ab@end () Bool (or (and in@2 B.V2@2) (and in@3 B.V2@3)))
; B.V3 := leftmost [j<i, "c"(j)] true : false
(define-fun B.V3@1 () Bool false)
(define-fun B.V3@2 () Bool w1=c)
(define-fun B.V3@3 () Bool (or w1=c w2=c))
(define-fun B.V3@end () Bool (or (and in@1 w1=c) (or (and in@2 w2=c) (and in@3 w3=c))))
; B.f5 := !B.V3
(define-fun B.f5@1 () Bool true)
(define-fun B.f5@2 () Bool (not w1=c))
(define-fun B.f5@3 () Bool (not B.V3@3))
(define-fun B.f5@end () Bool (not B.V3@end))
; B.Y := B.ab & B.f5
(define-fun B.Y@1 () Bool false)
(define-fun B.Y@2 () Bool false)
(define-fun B.Y@3 () Bool (and B.V2@2 B.f5@3))
(define-fun B.Y@end () Bool (and B.ab@end B.f5@end))
; Whether B accepts the word.
(define-fun B.accepts () Bool B.Y@end)

; sat: the word is a counterexample. unsat: none has length 3 or less.
; Exactly one of A and B accepts the word.
(assert (not (= A.f6@end B.Y@end)))

(check-sat)
