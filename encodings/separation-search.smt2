; uhaverify separate --search, up to length 2

(set-option :produce-models true)
(set-logic QF_BV)

; The word has `length` symbols, at most 2. To read it off a model, take the first `length` of w1,
; w2, ... as unsigned numbers: 0 is "a", 1 is "b".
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
(define-fun w1=b () Bool (= w1 #b1))
(define-fun w2=a () Bool (= w2 #b0))
(define-fun w2=b () Bool (= w2 #b1))

; The weights of a transformer with layers 1, heads 1, dim 1, key_dim 1, hidden 0, bits 3, frac 0,
; mask j<i, readout end. Each is a signed integer, to be multiplied by 1/2^0. M.r.k is row r and
; column k of the matrix M, from 0.
(declare-const embedding.0.0 (_ BitVec 3))
(declare-const embedding.1.0 (_ BitVec 3))
(declare-const marker.0 (_ BitVec 3))
(declare-const layer1.head1.query.0.0 (_ BitVec 3))
(declare-const layer1.head1.key.0.0 (_ BitVec 3))
(declare-const layer1.head1.value.0.0 (_ BitVec 3))
(declare-const output.weight.0 (_ BitVec 3))
(declare-const output.bias (_ BitVec 3))

; The model with every tie broken leftmost.

; A number is a signed bit-vector, 2^0 times its value and just wide enough for all that it can be,
; so sums and products are exact. R drops the extra fraction bits and saturates to 3 bits; .raw is a
; number before it is clamped. x.k@i is coordinate k, from 0, of the vector x at position i.
; leftmost.x := the embedding
(define-fun leftmost.x.0@1 () (_ BitVec 3) (ite w1=a embedding.0.0 embedding.1.0))
(define-fun leftmost.x.0@2 () (_ BitVec 3) (ite w2=a embedding.0.0 embedding.1.0))

; leftmost.layer1.head1 is leftmost under the mask j<i. Position i scans the j that it sees from
; left to right. lead@i.j says that score.0@i.j = R(query@i key@j) is above the best so far, and c@i
; is the value at the last j to lead, or zeros.
; leftmost.layer1.head1.key := R(a matrix times a vector)
(define-fun leftmost.layer1.head1.key.0@1.raw () (_ BitVec 6) (bvmul ((_ sign_extend 3) layer1.head1.key.0.0) ((_ sign_extend 3) leftmost.x.0@1)))
(define-fun leftmost.layer1.head1.key.0@1 () (_ BitVec 3) (ite (bvslt leftmost.layer1.head1.key.0@1.raw #b111100) #b100 (ite (bvslt #b000011 leftmost.layer1.head1.key.0@1.raw) #b011 ((_ extract 2 0) leftmost.layer1.head1.key.0@1.raw))))
(define-fun leftmost.layer1.head1.key.0@2.raw () (_ BitVec 6) (bvmul ((_ sign_extend 3) layer1.head1.key.0.0) ((_ sign_extend 3) leftmost.x.0@2)))
(define-fun leftmost.layer1.head1.key.0@2 () (_ BitVec 3) (ite (bvslt leftmost.layer1.head1.key.0@2.raw #b111100) #b100 (ite (bvslt #b000011 leftmost.layer1.head1.key.0@2.raw) #b011 ((_ extract 2 0) leftmost.layer1.head1.key.0@2.raw))))
; leftmost.layer1.head1.value := R(a matrix times a vector)
(define-fun leftmost.layer1.head1.value.0@1.raw () (_ BitVec 6) (bvmul ((_ sign_extend 3) layer1.head1.value.0.0) ((_ sign_extend 3) leftmost.x.0@1)))
(define-fun leftmost.layer1.head1.value.0@1 () (_ BitVec 3) (ite (bvslt leftmost.layer1.head1.value.0@1.raw #b111100) #b100 (ite (bvslt #b000011 leftmost.layer1.head1.value.0@1.raw) #b011 ((_ extract 2 0) leftmost.layer1.head1.value.0@1.raw))))
(define-fun leftmost.layer1.head1.value.0@2.raw () (_ BitVec 6) (bvmul ((_ sign_extend 3) layer1.head1.value.0.0) ((_ sign_extend 3) leftmost.x.0@2)))
(define-fun leftmost.layer1.head1.value.0@2 () (_ BitVec 3) (ite (bvslt leftmost.layer1.head1.value.0@2.raw #b111100) #b100 (ite (bvslt #b000011 leftmost.layer1.head1.value.0@2.raw) #b011 ((_ extract 2 0) leftmost.layer1.head1.value.0@2.raw))))
; leftmost.layer1.head1.query := R(a matrix times a vector)
(define-fun leftmost.layer1.head1.query.0@end.raw () (_ BitVec 6) (bvmul ((_ sign_extend 3) layer1.head1.query.0.0) ((_ sign_extend 3) marker.0)))
(define-fun leftmost.layer1.head1.query.0@end () (_ BitVec 3) (ite (bvslt leftmost.layer1.head1.query.0@end.raw #b111100) #b100 (ite (bvslt #b000011 leftmost.layer1.head1.query.0@end.raw) #b011 ((_ extract 2 0) leftmost.layer1.head1.query.0@end.raw))))
(define-fun leftmost.layer1.head1.score.0@end.1.raw () (_ BitVec 6) (bvmul ((_ sign_extend 3) leftmost.layer1.head1.query.0@end) ((_ sign_extend 3) leftmost.layer1.head1.key.0@1)))
(define-fun leftmost.layer1.head1.score.0@end.1 () (_ BitVec 3) (ite (bvslt leftmost.layer1.head1.score.0@end.1.raw #b111100) #b100 (ite (bvslt #b000011 leftmost.layer1.head1.score.0@end.1.raw) #b011 ((_ extract 2 0) leftmost.layer1.head1.score.0@end.1.raw))))
(define-fun leftmost.layer1.head1.score.0@end.2.raw () (_ BitVec 6) (bvmul ((_ sign_extend 3) leftmost.layer1.head1.query.0@end) ((_ sign_extend 3) leftmost.layer1.head1.key.0@2)))
(define-fun leftmost.layer1.head1.score.0@end.2 () (_ BitVec 3) (ite (bvslt leftmost.layer1.head1.score.0@end.2.raw #b111100) #b100 (ite (bvslt #b000011 leftmost.layer1.head1.score.0@end.2.raw) #b011 ((_ extract 2 0) leftmost.layer1.head1.score.0@end.2.raw))))
(define-fun leftmost.layer1.head1.best@end.1 () (_ BitVec 4) (ite in@1 ((_ sign_extend 1) leftmost.layer1.head1.score.0@end.1) #b1011))
(define-fun leftmost.layer1.head1.lead@end.2 () Bool (and in@2 (bvslt leftmost.layer1.head1.best@end.1 ((_ sign_extend 1) leftmost.layer1.head1.score.0@end.2))))
(define-fun leftmost.layer1.head1.best@end.2 () (_ BitVec 4) (ite leftmost.layer1.head1.lead@end.2 ((_ sign_extend 1) leftmost.layer1.head1.score.0@end.2) leftmost.layer1.head1.best@end.1))
(define-fun leftmost.layer1.head1.c.0@end () (_ BitVec 3) (ite leftmost.layer1.head1.lead@end.2 leftmost.layer1.head1.value.0@2 (ite in@1 leftmost.layer1.head1.value.0@1 #b000)))
; leftmost.layer1.y := R(a sum of vectors)
(define-fun leftmost.layer1.y.0@end.raw () (_ BitVec 4) (bvadd ((_ sign_extend 1) marker.0) ((_ sign_extend 1) leftmost.layer1.head1.c.0@end)))
(define-fun leftmost.layer1.y.0@end () (_ BitVec 3) (ite (bvslt leftmost.layer1.y.0@end.raw #b1100) #b100 (ite (bvslt #b0011 leftmost.layer1.y.0@end.raw) #b011 ((_ extract 2 0) leftmost.layer1.y.0@end.raw))))
; leftmost.output := R(a matrix times a vector + a bias)
(define-fun leftmost.output.0@end.raw () (_ BitVec 6) (bvadd (bvmul ((_ sign_extend 3) output.weight.0) ((_ sign_extend 3) leftmost.layer1.y.0@end)) ((_ sign_extend 3) output.bias)))
(define-fun leftmost.output.0@end () (_ BitVec 3) (ite (bvslt leftmost.output.0@end.raw #b111100) #b100 (ite (bvslt #b000011 leftmost.output.0@end.raw) #b011 ((_ extract 2 0) leftmost.output.0@end.raw))))
(define-fun leftmost.accepts () Bool (bvslt #b000 leftmost.output.0@end))

; The model with every tie broken rightmost.

; A number is a signed bit-vector, 2^0 times its value and just wide enough for all that it can be,
; so sums and products are exact. R drops the extra fraction bits and saturates to 3 bits; .raw is a
; number before it is clamped. x.k@i is coordinate k, from 0, of the vector x at position i.

; rightmost.layer1.head1 is rightmost under the mask j<i. Position i scans the j that it sees from
; left to right. lead@i.j says that score.0@i.j = R(query@i key@j) is at least the best so far, and
; c@i is the value at the last j to lead, or zeros.
; rightmost.layer1.head1.query := R(a matrix times a vector)
(define-fun rightmost.layer1.head1.lead@end.2 () Bool (and in@2 (not (bvslt ((_ sign_extend 1) leftmost.layer1.head1.score.0@end.2) leftmost.layer1.head1.best@end.1))))
(define-fun rightmost.layer1.head1.best@end.2 () (_ BitVec 4) (ite rightmost.layer1.head1.lead@end.2 ((_ sign_extend 1) leftmost.layer1.head1.score.0@end.2) leftmost.layer1.head1.best@end.1))
(define-fun rightmost.layer1.head1.c.0@end () (_ BitVec 3) (ite rightmost.layer1.head1.lead@end.2 leftmost.layer1.head1.value.0@2 (ite in@1 leftmost.layer1.head1.value.0@1 #b000)))
; rightmost.layer1.y := R(a sum of vectors)
(define-fun rightmost.layer1.y.0@end.raw () (_ BitVec 4) (bvadd ((_ sign_extend 1) marker.0) ((_ sign_extend 1) rightmost.layer1.head1.c.0@end)))
(define-fun rightmost.layer1.y.0@end () (_ BitVec 3) (ite (bvslt rightmost.layer1.y.0@end.raw #b1100) #b100 (ite (bvslt #b0011 rightmost.layer1.y.0@end.raw) #b011 ((_ extract 2 0) rightmost.layer1.y.0@end.raw))))
; rightmost.output := R(a matrix times a vector + a bias)
(define-fun rightmost.output.0@end.raw () (_ BitVec 6) (bvadd (bvmul ((_ sign_extend 3) output.weight.0) ((_ sign_extend 3) rightmost.layer1.y.0@end)) ((_ sign_extend 3) output.bias)))
(define-fun rightmost.output.0@end () (_ BitVec 3) (ite (bvslt rightmost.output.0@end.raw #b111100) #b100 (ite (bvslt #b000011 rightmost.output.0@end.raw) #b011 ((_ extract 2 0) rightmost.output.0@end.raw))))
(define-fun rightmost.accepts () Bool (bvslt #b000 rightmost.output.0@end))

; sat: the weights and the word tell the two sides apart. unsat: no such weights do on a word of
; length 2 or less.
(assert (not (= leftmost.accepts rightmost.accepts)))

(check-sat)
