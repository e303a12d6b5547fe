; uhaverify translate, up to length 3
; A is examples/repeat.brasp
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

; A is a B-RASP program; @i.j is a score or value at (i, j). Readout: last. Source:
; "examples/repeat.brasp".
; A.f1 := "a" & "a"(j)
(define-fun A.f1@2.1 () Bool (and w2=a w1=a))
(define-fun A.f1@3.1 () Bool (and w3=a w1=a))
(define-fun A.f1@3.2 () Bool (and w3=a w2=a))
; A.f2 := "b" & "b"(j)
(define-fun A.f2@2.1 () Bool (and w2=b w1=b))
(define-fun A.f2@3.1 () Bool (and w3=b w1=b))
(define-fun A.f2@3.2 () Bool (and w3=b w2=b))
; A.f3 := A.f1 | A.f2
(define-fun A.f3@2.1 () Bool (or A.f1@2.1 A.f2@2.1))
(define-fun A.f3@3.1 () Bool (or A.f1@3.1 A.f2@3.1))
(define-fun A.f3@3.2 () Bool (or A.f1@3.2 A.f2@3.2))
; A.Y := leftmost [j<i, A.f3] true : false
(define-fun A.Y@1 () Bool false)
(define-fun A.Y@2 () Bool A.f3@2.1)
(define-fun A.Y@3 () Bool (or A.f3@3.1 A.f3@3.2))
; Whether A accepts the word.
(define-fun A.accepts () Bool (or (and (= length #b10) A.f3@2.1) (and (= length #b11) A.Y@3)))

; B is an LTL formula, all of whose operators are strict. Readout: last. Source: "the result".
; B.f1 := P "a"
(define-fun B.f1@1 () Bool false)
(define-fun B.f1@2 () Bool (and in@1 w1=a))
(define-fun B.f1@3 () Bool (or B.f1@2 (and in@2 w2=a)))
; B.f2 := "a" & B.f1
(define-fun B.f2@1 () Bool false)
(define-fun B.f2@2 () Bool (and w2=a B.f1@2))
(define-fun B.f2@3 () Bool (and w3=a B.f1@3))
; B.f3 := P "b"
(define-fun B.f3@1 () Bool false)
(define-fun B.f3@2 () Bool (and in@1 w1=b))
(define-fun B.f3@3 () Bool (or B.f3@2 (and in@2 w2=b)))
; B.f4 := "b" & B.f3
(define-fun B.f4@1 () Bool false)
(define-fun B.f4@2 () Bool (and w2=b B.f3@2))
(define-fun B.f4@3 () Bool (and w3=b B.f3@3))
; B.Y := B.f2 | B.f4
(define-fun B.Y@1 () Bool false)
(define-fun B.Y@2 () Bool (or B.f2@2 B.f4@2))
(define-fun B.Y@3 () Bool (or B.f2@3 B.f4@3))
; Whether B accepts the word.
(define-fun B.accepts () Bool (or (and (= length #b10) B.Y@2) (and (= length #b11) B.Y@3)))

; sat: the word is a counterexample. unsat: none has length 3 or less.
; Exactly one of A and B accepts the word.
(assert (not (= A.accepts B.accepts)))

(check-sat)
