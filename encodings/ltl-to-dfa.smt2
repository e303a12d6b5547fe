; uhaverify translate, up to length 3
; A is ltl:F(a & X b)
; B is its translation to dfa

(set-option :produce-models true)
(set-logic QF_BV)

; The word has `length` symbols, at most 3. To read it off a model, take the first `length` of w1,
; w2, ... as unsigned numbers: 0 is "a", 1 is "b", 2 is "_".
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
(define-fun w1=_ () Bool (= w1 #b10))
(define-fun w2=a () Bool (= w2 #b00))
(define-fun w2=b () Bool (= w2 #b01))
(define-fun w2=_ () Bool (= w2 #b10))
(define-fun w3=a () Bool (= w3 #b00))
(define-fun w3=b () Bool (= w3 #b01))
(define-fun w3=_ () Bool (= w3 #b10))

; A is an LTL formula, all of whose operators are strict. Readout: start. Source: "ltl:F(a & X b)".
; A.f1 := false U "b"
(define-fun A.f1@3 () Bool false)
(define-fun A.f1@2 () Bool (and in@3 w3=b))
(define-fun A.f1@1 () Bool (ite in@2 w2=b A.f1@2))
(define-fun A.f1@start () Bool (ite in@1 w1=b A.f1@1))
; A.f2 := "a" & A.f1
(define-fun A.f2@start () Bool false)
(define-fun A.f2@1 () Bool (and w1=a A.f1@1))
(define-fun A.f2@2 () Bool (and w2=a A.f1@2))
(define-fun A.f2@3 () Bool false)
; A.f3 := F A.f2
(define-fun A.f3@3 () Bool false)
(define-fun A.f3@2 () Bool false)
(define-fun A.f3@1 () Bool (and in@2 A.f2@2))
(define-fun A.f3@start () Bool (or A.f3@1 (and in@1 A.f2@1)))
; Whether A accepts the word.
(define-fun A.accepts () Bool A.f3@start)

; B is an automaton; stateQ@i says that i symbols lead to Q. Source: "the result".
(define-fun B.state0@1 () Bool (or w1=b w1=_))
(define-fun B.state0@2 () Bool (or (and B.state0@1 w2=b) (and B.state0@1 w2=_) (and w1=a w2=_)))
(define-fun B.state1@2 () Bool (or (and B.state0@1 w2=a) (and w1=a w2=a)))
(define-fun B.state2@2 () Bool (and w1=a w2=b))
(define-fun B.state0@3 () Bool (or (and B.state0@2 w3=b) (and B.state0@2 w3=_) (and B.state1@2 w3=_)))
(define-fun B.state1@3 () Bool (or (and B.state0@2 w3=a) (and B.state1@2 w3=a)))
(define-fun B.state2@3 () Bool (or (and B.state1@2 w3=b) (and B.state2@2 w3=a) (and B.state2@2 w3=b) (and B.state2@2 w3=_)))
; Whether B accepts the word.
(define-fun B.accepts () Bool (or (and (= length #b10) B.state2@2) (and (= length #b11) B.state2@3)))

; sat: the word is a counterexample. unsat: none has length 3 or less.
; Exactly one of A and B accepts the word.
(assert (not (= A.f3@start B.accepts)))

(check-sat)
