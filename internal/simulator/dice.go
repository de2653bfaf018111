package simulator

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

// Dice is a seed. Each roll is a hash of the seed and of what is being decided,
// so a run replays whatever order its goroutines take.
type Dice uint64

// Roll returns the number that belongs to a decision.
func (d Dice) Roll(decision ...any) uint64 {
	sum := sha256.Sum256(fmt.Appendln(nil, uint64(d), decision))
	return binary.BigEndian.Uint64(sum[:])
}

// Chance is true for the given share of decisions, from 0 to 1.
func (d Dice) Chance(rate float64, decision ...any) bool {
	const sides = 1 << 53
	return rate > 0 && float64(d.Roll(decision...)%sides) < rate*sides
}
