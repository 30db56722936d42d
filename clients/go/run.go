package idgen

import "time"

// result is the type in which IDs are fetched. A namespace has a buffer for each.
type result int

const (
	resultInt64 result = iota
	resultString
	resultUUID
	resultCount
)

// run is IDs of one reply: texts, numbers, or else the range that starts at first. Its slices are never written.
type run struct {
	size    int64
	first   int64
	numbers []int64
	texts   []string
	// A call may have these IDs if it began by this reading of the client's clock.
	expiresAt time.Duration
}

func (r *run) number(index int64) int64 {
	if r.numbers != nil {
		return r.numbers[index]
	}
	return r.first + index
}

// slice returns the IDs from one index up to another.
func (r run) slice(from, until int64) run {
	r.size = until - from
	r.first += from
	if r.numbers != nil {
		r.numbers = r.numbers[from:until]
	}
	if r.texts != nil {
		r.texts = r.texts[from:until]
	}
	return r
}

// runs is a queue of IDs, the oldest first.
type runs []run

func (q runs) size() (size int64) {
	for i := range q {
		size += q[i].size
	}
	return size
}

// take removes the first IDs. The queue must hold that many.
func (q *runs) take(size int64) (taken runs) {
	for size > 0 {
		head := (*q)[0]
		if head.size > size {
			(*q)[0] = head.slice(size, head.size)
			return append(taken, head.slice(0, size))
		}
		taken, size = append(taken, head), size-head.size
		(*q)[0] = run{}
		*q = (*q)[1:]
	}
	return taken
}

// dropExpired removes what a call that began at that time may not have, and returns how many IDs that was.
func (q *runs) dropExpired(began time.Duration) (dropped int64) {
	var kept runs
	for _, r := range *q {
		if began <= r.expiresAt {
			kept = append(kept, r)
		} else {
			dropped += r.size
		}
	}
	*q = kept
	return dropped
}

// keepBetween removes the numbers of ranges up to floor and above greatest, and returns how many those were.
func (q *runs) keepBetween(floor, greatest int64) (dropped int64) {
	var kept runs
	for _, r := range *q {
		from, until := int64(0), r.size
		if last := r.first + (r.size - 1); r.texts == nil && r.numbers == nil {
			if floor >= r.first {
				from = smaller(floor, last) - r.first + 1
			}
			if greatest < last {
				until = larger(from, greatest-r.first+1)
			}
		}
		if dropped += r.size - (until - from); from < until {
			kept = append(kept, r.slice(from, until))
		}
	}
	*q = kept
	return dropped
}

func (q runs) allNumbers() []int64 {
	numbers := make([]int64, 0, q.size())
	for i := range q {
		for index := int64(0); index < q[i].size; index++ {
			numbers = append(numbers, q[i].number(index))
		}
	}
	return numbers
}
