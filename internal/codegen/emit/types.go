package emit

import (
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

func (s *source) declareType(t model.Named) {
	s.writeLine()
	switch t := t.(type) {
	case *model.Struct:
		s.declareStruct(t)
	case *model.Enum:
		s.declareEnum(t)
	case *model.Union:
		s.declareUnion(t)
	}
}

func (s *source) writeTypeDoc(d *model.Decl, summary string) {
	if d.ComponentName != "" && d.ComponentName != d.Name {
		summary += " Its name in the document is " + d.ComponentName + "."
	}
	s.writeComment("", joinParagraphs(d.Name+" "+summary, d.Doc, formatDeprecation(d.Deprecated)))
}

func (s *source) declareStruct(t *model.Struct) {
	var fields []row
	usesStandardJSON := t.AdditionalProperties == nil && len(t.Choices) == 0
	for _, f := range t.Fields {
		if f.IsKey {
			continue
		}
		json, options := buildPropertyTags(f)
		fields = append(fields, row{joinParagraphs(f.Doc, formatDeprecation(f.Deprecated)), options.formatCells(f.Name, s.FormatField(f), json)})
		usesStandardJSON = usesStandardJSON && isValidJSONTagName(f.WireName)
	}
	for _, f := range t.Choices {
		doc := joinParagraphs(f.Name+" adds the properties of one of its variants.", f.Doc)
		fields = append(fields, row{doc, tag{"choice"}.formatCells(f.Name, s.FormatType(f.Type), "-")})
	}
	if f := t.AdditionalProperties; f != nil {
		doc := joinParagraphs(f.Name+" holds the properties that the document does not declare.", f.Doc)
		fields = append(fields, row{doc, tag{"extra"}.formatCells(f.Name, s.FormatType(f.Type), "-")})
	}
	s.writeTypeDoc(&t.Decl, "is an object.")
	s.writeStruct(t.Name, fields)
	if !usesStandardJSON {
		s.writeJSONMethods(t.Name)
	}
}

func (s *source) declareUnion(t *model.Union) {
	var fields []row
	for _, v := range t.Variants {
		var options tag
		for _, value := range v.Tags {
			options.addOption("tag", value)
		}
		options.addFlag("default", v.Default)
		fields = append(fields, row{cells: options.formatCells(v.Name, s.FormatOptional(v.Type), "")})
	}
	options := tag{"unknown"}
	options.addNonEmptyOption("by", t.Discriminator)
	options.addFlag("anyof", t.AnyOf)
	fields = append(fields, row{cells: options.formatCells("Unknown", s.FormatType(&model.Any{}), "")})

	summary := "is a union: exactly one field is set."
	if t.AnyOf {
		summary = "is a union: at least one field is set."
	}
	s.writeTypeDoc(&t.Decl, summary)
	s.writeStruct(t.Name, fields)
	s.writeJSONMethods(t.Name)
}

func (s *source) writeJSONMethods(name string) {
	s.writeLine()
	s.writeFunction("func (v "+name+") MarshalJSON() ([]byte, error)", "return "+s.qualifyWireName("Marshal")+"(v)")
	s.writeLine()
	s.writeFunction("func (v *"+name+") UnmarshalJSON(data []byte) error", "return "+s.qualifyWireName("Unmarshal")+"(data, v)")
}

func (s *source) writeFunction(header string, statements ...string) {
	s.writeLine(header, " {")
	for _, statement := range statements {
		s.writeLine("\t", statement)
	}
	s.writeLine("}")
}

func (s *source) declareEnum(t *model.Enum) {
	s.writeTypeDoc(&t.Decl, "is an enum. It also preserves values that the document does not list.")
	s.writeLine("type ", t.Name, " ", s.formatScalar(t.Kind))
	if len(t.Values) == 0 {
		return
	}
	constants, names := make([]row, len(t.Values)), make([]string, len(t.Values))
	for i, v := range t.Values {
		value := v.Value
		if t.Kind == model.String {
			value = strconv.Quote(value)
		}
		constants[i], names[i] = row{v.Doc, []string{v.Name, t.Name + " = " + value}}, v.Name
	}
	s.writeLine("\nconst (")
	s.writeRows("\t", constants)
	s.writeLine(")\n\n// Known reports whether the document lists v.")
	header := "func (v " + t.Name + ") Known() bool"
	if len(names) == 1 {
		s.writeFunction(header, "return v == "+names[0])
		return
	}
	s.writeFunction(header, "switch v {", "case "+wrapList(names)+":", "\treturn true", "}", "return false")
}

// wrapList joins the values of a case clause, and wraps lines at commentWidth.
func wrapList(names []string) string {
	var b strings.Builder
	width := 0
	for i, name := range names {
		switch {
		case i == 0:
		case width+len(name) > commentWidth:
			b.WriteString(",\n\t\t")
			width = 0
		default:
			b.WriteString(", ")
		}
		b.WriteString(name)
		width += len(name) + len(", ")
	}
	return b.String()
}
