package plan

import "math/bits"

// fieldTable finds a struct's properties by name. It is a hash table with linear probing. Its
// hash reads only three bytes and most slots are empty, so an undeclared name is rejected cheaply.
type fieldTable []*Field

func newFieldTable(fields []*Field) fieldTable {
	table := make(fieldTable, 4<<bits.Len(uint(len(fields))))
	for _, f := range fields {
		table[table.findSlot([]byte(f.Name))] = f
	}
	return table
}

// findSlot returns the index of the field called name, or of the empty slot that it would have.
func (table fieldTable) findSlot(name []byte) int {
	hash := len(name)
	if hash > 0 {
		hash += 7*int(name[0]) + 29*int(name[len(name)/2]) + 101*int(name[len(name)-1])
	}
	for ; ; hash++ {
		slot := hash & (len(table) - 1)
		if f := table[slot]; f == nil || f.Name == string(name) {
			return slot
		}
	}
}

// GetField returns the property called name that the struct t itself declares, or nil.
func (t *Type) GetField(name []byte) *Field {
	if len(t.fieldsByName) == 0 {
		return nil
	}
	return t.fieldsByName[t.fieldsByName.findSlot(name)]
}
