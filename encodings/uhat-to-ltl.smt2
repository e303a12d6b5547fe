; uhaverify translate, up to length 3
; A is examples/first-symbol.json
; B is its translation to ltl

(set-option :produce-models true)
(set-logic QF_BV)

; The word has `length` symbols, at most 3. To read it off a model, take the first `length` of w1,
; w2, ... as unsigned numbers: 0 is "a", 1 is "b".
; in@i says that position i is in the word; values at other positions are never used. Below, x@i is
; x at position i, and @start and @end are the markers. A value that is constant, or equal to an
; earlier one, is used as such and may get no name.
(declare-const length (_ BitVec 2))
(declare-const w1 (_ BitVec 1))
(declare-const w2 (_ BitVec 1))
(declare-const w3 (_ BitVec 1))
(define-fun in@1 () Bool (bvule #b01 length))
(define-fun in@2 () Bool (bvule #b10 length))
(define-fun in@3 () Bool (bvule #b11 length))
(define-fun w1=a () Bool (= w1 #b0))
(define-fun w1=b () Bool (= w1 #b1))
(define-fun w2=a () Bool (= w2 #b0))
(define-fun w2=b () Bool (= w2 #b1))
(define-fun w3=a () Bool (= w3 #b0))
(define-fun w3=b () Bool (= w3 #b1))

; A is a transformer. Readout: end. Source: "examples/first-symbol.json".

; A number is a signed bit-vector, 2^0 times its value and just wide enough for all that it can be,
; so sums and products are exact. R drops the extra fraction bits and saturates to 4 bits; .raw is a
; number before it is clamped. x.k@i is coordinate k, from 0, of the vector x at position i.
; A.x := the embedding
(define-fun A.x.0@1 () (_ BitVec 2) (ite w1=a #b01 #b11))
(define-fun A.x.0@2 () (_ BitVec 2) (ite w2=a #b01 #b11))
(define-fun A.x.0@3 () (_ BitVec 2) (ite w3=a #b01 #b11))

; A.layer1.head1 is leftmost under the mask j<i. Position i scans the j that it sees from left to
; right. lead@i.j says that score.0@i.j = R(query@i key@j) is above the best so far, and c@i is the
; value at the last j to lead, or zeros.
; A.layer1.head1.query := R(a matrix times a vector)
(define-fun A.layer1.head1.best@end.1 () (_ BitVec 5) (ite in@1 #b00000 #b10111))
(define-fun A.layer1.head1.lead@end.2 () Bool (and in@2 (bvslt A.layer1.head1.best@end.1 #b00000)))
(define-fun A.layer1.head1.best@end.2 () (_ BitVec 5) (ite A.layer1.head1.lead@end.2 #b00000 A.layer1.head1.best@end.1))
(define-fun A.layer1.head1.lead@end.3 () Bool (and in@3 (bvslt A.layer1.head1.best@end.2 #b00000)))
(define-fun A.layer1.head1.best@end.3 () (_ BitVec 5) (ite A.layer1.head1.lead@end.3 #b00000 A.layer1.head1.best@end.2))
(define-fun A.layer1.head1.c.0@end () (_ BitVec 2) (ite A.layer1.head1.lead@end.3 A.x.0@3 (ite A.layer1.head1.lead@end.2 A.x.0@2 (ite in@1 A.x.0@1 #b00))))
; Whether A accepts the word.
(define-fun A.accepts () Bool (bvslt #b00 A.layer1.head1.c.0@end))

; B is an LTL formula, all of whose operators are strict. Readout: end. Source: "the result".
; B.f1 := P true
(define-fun B.f1@1 () Bool false)
(define-fun B.f1@2 () Bool in@1)
(define-fun B.f1@3 () Bool (or in@1 in@2))
(define-fun B.f1@end () Bool (or B.f1@3 in@3))
; B.f2 := !B.f1
(define-fun B.f2@1 () Bool true)
(define-fun B.f2@2 () Bool (not in@1))
(define-fun B.f2@3 () Bool (not B.f1@3))
(define-fun B.f2@end () Bool (not B.f1@end))
; B.f3 := B.f2 & "a"
(define-fun B.f3@1 () Bool w1=a)
(define-fun B.f3@2 () Bool (and B.f2@2 w2=a))
(define-fun B.f3@3 () Bool (and B.f2@3 w3=a))
(define-fun B.f3@end () Bool false)
; B.f4 := P B.f3
(define-fun B.f4@1 () Bool false)
(define-fun B.f4@2 () Bool (and in@1 w1=a))
(define-fun B.f4@3 () Bool (or B.f4@2 (and in@2 B.f3@2)))
(define-fun B.f4@end () Bool (or B.f4@3 (and in@3 B.f3@3)))
; Whether B accepts the word.
(define-fun B.accepts () Bool B.f4@end)

; sat: the word is a counterexample. unsat: none has length 3 or less.
; Exactly one of A and B accepts the word.
(assert (not (= A.accepts B.f4@end)))

(check-sat)
