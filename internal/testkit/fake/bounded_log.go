package fake

// boundedLog keeps the latest entries that fit in its size budget. Entries are numbered from 1.
type boundedLog[T any] struct {
	freeBytes  int64 // negative while a single entry exceeds the budget
	totalCount int
	entries    []logEntry[T]
}

type logEntry[T any] struct {
	value T
	size  int
}

// appendEntry appends value and evicts the oldest entries until the log fits its
// budget. It passes each evicted value to onEvict, unless that is nil.
func (l *boundedLog[T]) appendEntry(value T, size int, onEvict func(T)) {
	l.totalCount++
	l.freeBytes -= int64(size)
	l.entries = append(l.entries, logEntry[T]{value, size})
	for l.freeBytes < 0 && len(l.entries) > 1 {
		oldest := l.entries[0]
		l.entries[0], l.entries = logEntry[T]{}, l.entries[1:]
		if l.freeBytes += int64(oldest.size); onEvict != nil {
			onEvict(oldest.value)
		}
	}
}

func (l *boundedLog[T]) countEvicted() int { return l.totalCount - len(l.entries) }

// listEntriesAfter returns the entries whose sequence number is greater than seq.
func (l *boundedLog[T]) listEntriesAfter(seq int) []T {
	values := []T{}
	for _, e := range l.entries[min(max(seq, l.countEvicted())-l.countEvicted(), len(l.entries)):] {
		values = append(values, e.value)
	}
	return values
}
