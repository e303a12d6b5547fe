; uhaverify translate, up to length 2
; A is brasp:Y(i) := leftmost [j<i, Q_a(j)] 1 : 0
; B is its translation to uhat

(set-option :produce-models true)
(set-logic QF_BV)

; The word has `length` symbols, at most 2. To read it off a model, take the first `length` of w1,
; w2, ... as unsigned numbers: 0 is "a", 1 is "_".
; in@i says that position i is in the word; values at other positions are never used. Below, x@i is
; x at position i, and @start and @end are the markers. A value that is constant, or equal to an
; earlier one, is used as such and may get no name.
(declare-const length (_ BitVec 2))
(assert (bvule length #b10))
(declare-const w1 (_ BitVec 1))
(declare-const w2 (_ BitVec 1))
(define-fun in@1 () Bool (bvule #b01 length))
(define-fun in@2 () Bool (bvule #b10 length))
(define-fun w1=a () Bool (= w1 #b0))
(define-fun w1=_ () Bool (= w1 #b1))
(define-fun w2=a () Bool (= w2 #b0))
(define-fun w2=_ () Bool (= w2 #b1))

; A is a B-RASP program; @i.j is a score or value at (i, j). Readout: last. Source: "brasp:Y(i) :=
; leftmost [j<i, Q_a(j)] 1 : 0".
; A.Y := leftmost [j<i, "a"(j)] true : false
(define-fun A.Y@1 () Bool false)
(define-fun A.Y@2 () Bool w1=a)
; Whether A accepts the word.
(define-fun A.accepts () Bool (and (= length #b10) w1=a))

; B is a transformer. Readout: last. Source: "the result".

; A number is a signed bit-vector, 2^0 times its value and just wide enough for all that it can be,
; so sums and products are exact. R drops the extra fraction bits and saturates to 4 bits; .raw is a
; number before it is clamped. x.k@i is coordinate k, from 0, of the vector x at position i.
; B.x := the embedding
(define-fun B.x.1@1 () (_ BitVec 2) (ite w1=a #b01 #b00))
(define-fun B.x.1@2 () (_ BitVec 2) (ite w2=a #b01 #b00))

; B.layer1.head1 is leftmost under the mask j<i. Position i scans the j that it sees from left to
; right. lead@i.j says that score.0@i.j = R(query@i key@j) is above the best so far, and c@i is the
; value at the last j to lead, or zeros.
; Whether B accepts the word.
(define-fun B.accepts () Bool (and (= length #b10) (bvslt #b00 B.x.1@1)))

; sat: the word is a counterexample. unsat: none has length 2 or less.
; Exactly one of A and B accepts the word.
(assert (not (= A.accepts B.accepts)))

(check-sat)
