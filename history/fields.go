package history

// Fields are those of a JSON object, in the order of its text.
type Fields []field

type field struct {
	name  string
	value Value
}

// Parse replaces the fields with those of the object that a text starts with.
// It reuses their memory, and after an error holds those that came before it.
func (f *Fields) Parse(text string) error {
	*f = (*f)[:0]
	s := scanner{text: text}
	s.skipSpace()
	if !s.consumePrefix("{") {
		s.failExpected("{")
	}
	for first := true; s.nextElement(first, '}'); first = false {
		name := s.readName()
		s.skipColon()
		if value := s.readValue(); s.err == nil {
			*f = append(*f, field{name, value})
		}
	}
	return s.err
}

// Get returns the value of a field, or "" if there is none. Of two with one name it takes the last.
func (f Fields) Get(name string) (value Value) {
	for i := range f {
		if f[i].name == name {
			value = f[i].value
		}
	}
	return value
}
