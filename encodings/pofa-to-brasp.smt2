; uhaverify translate, up to length 3
; A is examples/a-then-b.json
; B is its translation to brasp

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

; A is an automaton; stateQ@i says that i symbols lead to Q. Source: "examples/a-then-b.json".
(define-fun A.state0@2 () Bool (and w1=b w2=b))
(define-fun A.state1@2 () Bool (or (and w1=b w2=a) (and w1=a w2=a)))
(define-fun A.state2@2 () Bool (and w1=a w2=b))
(define-fun A.state0@3 () Bool (and A.state0@2 w3=b))
(define-fun A.state1@3 () Bool (or (and A.state0@2 w3=a) (and A.state1@2 w3=a)))
(define-fun A.state2@3 () Bool (or (and A.state1@2 w3=b) (and A.state2@2 w3=a) (and A.state2@2 w3=b)))
; Whether A accepts the word.
(define-fun A.accepts () Bool (or (and (= length #b10) A.state2@2) (and (= length #b11) A.state2@3)))

; B is a B-RASP program; @i.j is a score or value at (i, j). Readout: end. Source: "the result".
; B.On0 := leftmost [j<i, "a"(j)] true : false
(define-fun B.On0@1 () Bool false)
(define-fun B.On0@2 () Bool w1=a)
(define-fun B.On0@3 () Bool (or w1=a w2=a))
(define-fun B.On0@end () Bool (or (and in@1 w1=a) (or (and in@2 w2=a) (and in@3 w3=a))))
; B.V1 := "b" & B.On0
(define-fun B.V1@1 () Bool false)
(define-fun B.V1@2 () Bool (and w2=b w1=a))
(define-fun B.V1@3 () Bool (and w3=b B.On0@3))
(define-fun B.V1@end () Bool false)
; B.On1 := leftmost [j<i, B.V1(j)] true : false
(define-fun B.On1@1 () Bool false)
(define-fun B.On1@2 () Bool false)
(define-fun B.On1@3 () Bool B.V1@2)
(define-fun B.On1@end () Bool (or (and in@2 B.V1@2) (and in@3 B.V1@3)))
; Whether B accepts the word.
(define-fun B.accepts () Bool B.On1@end)

; sat: the word is a counterexample. unsat: none has length 3 or less.
; Exactly one of A and B accepts the word.
(assert (not (= A.accepts B.On1@end)))

(check-sat)
