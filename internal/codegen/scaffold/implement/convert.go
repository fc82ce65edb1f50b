package implement

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
)

var (
	unixTimePattern = regexp.MustCompile(`(?i)unix-time|seconds since the (unix )?epoch`)
	rfc3339Pattern  = regexp.MustCompile(`(?i)rfc ?3339|date[-_]time`)
)

// castExemption starts the comment that exempts the next line from vet's rule against casting an enum.
const castExemption = "//outguard:ignore R-RES-OAS-4 "

// findObstacle returns the reason why source cannot be converted to target, or "".
func (f *function) findObstacle(source, target *node) string {
	domain, client := f.orderPair(source, target)
	if domain.isAmount() && client.isAmount() {
		_, obstacle := f.planMoneyConversion(source, target)
		return obstacle
	}
	isOneOf := func(kinds ...kind) bool { return slices.Contains(kinds, client.kind) }
	format := client.getScalar().Format + " " + client.doc
	isConvertible := source.typeName == target.typeName || f.findUserFunction(source, target) != nil
	switch domain.kind {
	case kindString:
		isConvertible = isConvertible || client.basic == "string"
	case kindText:
		isConvertible = isConvertible || isOneOf(kindString, kindNumber)
	case kindBool, kindInteger:
		isConvertible = isConvertible || isOneOf(domain.kind)
	case kindFloat:
		isConvertible = isConvertible || isOneOf(kindNumber)
	case kindTime:
		isConvertible = isConvertible || isOneOf(kindDate) || isOneOf(kindString) && rfc3339Pattern.MatchString(format) ||
			isOneOf(kindInteger) && unixTimePattern.MatchString(format) && !strings.Contains(strings.ToLower(format), "milli")
	case kindEnum:
		isConvertible = isConvertible || isOneOf(kindEnum) || isOneOf(kindString) && (domain.basic == "string" || domain.isCurrency() || len(client.listEnumValues()) > 0)
	case kindRecord:
		isConvertible = isConvertible || isOneOf(kindRecord, kindUnion)
	case kindList, kindMap:
		// A recursive list type has no struct that could end the descent.
		if !isConvertible && isOneOf(domain.kind) && domain.newElement("").typeName != domain.typeName {
			return f.findObstacle(newElements(source, target, "item"))
		}
	default:
	}
	if !isConvertible {
		return fmt.Sprintf("no conversion from %s to %s is certain", source.typeName, target.typeName)
	}
	return ""
}

// newElements returns variables for the elements of two lists or maps.
func newElements(source, target *node, name string) (sourceElement, targetElement *node) {
	sourceElement, targetElement = source.newElement(name), target.newElement(name)
	sourceElement.words, targetElement.words = plan.ToSingular(source.getOwnWords()), plan.ToSingular(target.getOwnWords())
	return sourceElement, targetElement
}

// convertValue returns the expression that converts source, which is present, to the type
// of target without its indirection. It first writes any statements that the expression needs.
func (f *function) convertValue(source, target *node) string {
	domain, client := f.orderPair(source, target)
	nameHint := cmp.Or(target.getOwnWords(), "value")
	switch user := f.findUserFunction(source, target); {
	case user != nil && user.ReturnsError:
		return f.writeCall(nameHint, f.formatUserCall(user, source), "err")
	case user != nil:
		return f.formatUserCall(user, source)
	case domain.isAmount() && client.isAmount():
		return f.convertAmount(source, target)
	case domain.kind == kindString && domain.isCurrency():
		return f.convertCurrency(source, target)
	case source.typeName == target.typeName:
		return source.formatValue()
	case domain.kind == kindEnum:
		return f.writeCall(nameHint, f.requireEnumFunction(source, target)+"("+source.formatValue()+")", f.formatEnumError(source))
	case domain.kind == kindRecord:
		return f.writeCall(nameHint, f.formatMapperCall(f.requireRecordFunction(source, target, f.isRequest), source.formatValue()), "err")
	case domain.kind == kindList, domain.kind == kindMap:
		return f.writeLoop(source, target)
	case domain.kind == kindTime:
		return f.convertTime(source, target)
	default:
		return f.convertScalar(source, target)
	}
}

func (f *function) convertScalar(source, target *node) string {
	switch value := source.formatValue(); {
	case source.typeName == target.typeName:
		return value
	case source.kind == kindInteger:
		return f.convertInteger(source, value, source.typeName, source.basic, target)
	case source.kind == kindBool:
		return target.typeName + "(" + value + ")"
	case source.kind == kindFloat:
		return fmt.Sprintf("json.Number(strconv.FormatFloat(%s, 'f', -1, %s))", formatCast("float64", source.typeName, value), strings.TrimPrefix(source.basic, "float"))
	case target.kind == kindFloat:
		return formatCast(target.typeName, "float64", f.writeCheckedCall(source, "number", source.formatPointer()+".Float64()"))
	default:
		return f.convertFromString(source, f.formatString(source), target)
	}
}

func formatCast(to, from, value string) string {
	if to == from {
		return value
	}
	return to + "(" + value + ")"
}

// formatString returns the value of n as a plain string.
func (f *function) formatString(n *node) string {
	if n.kind == kindText {
		return n.formatPointer() + ".String()"
	}
	return formatCast("string", n.typeName, n.formatValue())
}

// convertFromString returns the expression that converts text, a string that comes from source.
func (f *function) convertFromString(source *node, text string, target *node) string {
	nameHint := cmp.Or(target.words, "value")
	switch {
	case target.kind == kindText:
		return f.writeCheckedCall(source, nameHint, fmt.Sprintf("%s[%s](%s)", f.options.RequireHelper("parseText"), target.typeName, text))
	case target.kind == kindEnum:
		return f.writeCheckedCall(source, nameHint, fmt.Sprintf("%s[%s](%s)", f.options.RequireHelper("parseEnum"), target.typeName, text))
	case source.kind == kindEnum && target.typeName != "string":
		f.writeLine("%s%s is an open set of codes", castExemption, target.typeName)
		return target.typeName + "(" + text + ")"
	default:
		return formatCast(target.typeName, "string", text)
	}
}

// convertInteger returns the expression that converts value, with a range check if target is narrower.
func (f *function) convertInteger(source *node, value, typeName, basic string, target *node) string {
	countValueBits := func(basic string) int {
		bits, err := strconv.Atoi(strings.TrimLeft(basic, "uint"))
		if err != nil {
			bits = 64
		}
		if basic[0] != 'u' {
			bits--
		}
		return bits
	}
	isPlatformSized := target.basic == "int" && basic == "int64"
	if !isPlatformSized && countValueBits(target.basic) >= countValueBits(basic) && (target.basic[0] != 'u' || basic[0] == 'u') {
		return formatCast(target.typeName, typeName, value)
	}
	return f.writeCheckedCall(source, cmp.Or(target.words, "value"), fmt.Sprintf("%s[%s](%s)", f.options.RequireHelper("convertInteger"), target.typeName, value))
}

func (f *function) convertTime(source, target *node) string {
	switch receiver := source.formatPointer(); {
	case target.kind == kindDate:
		return "wire.DateOf(" + source.formatValue() + ")"
	case source.kind == kindDate:
		return receiver + ".In(time.UTC)"
	case target.kind == kindInteger:
		return f.convertInteger(source, receiver+".Unix()", "int64", "int64", target)
	case source.kind == kindInteger:
		return "time.Unix(" + formatCast("int64", source.typeName, source.formatValue()) + ", 0).UTC()"
	case target.kind == kindString:
		return receiver + ".Format(time.RFC3339Nano)"
	default:
		return f.writeCheckedCall(source, cmp.Or(target.words, "value"), "time.Parse(time.RFC3339, "+source.formatValue()+")")
	}
}

// writeLoop writes the conversion of a list or a map, and returns the variable that holds the result.
func (f *function) writeLoop(source, target *node) string {
	collection, index := f.allocateLocal(cmp.Or(target.getOwnWords(), "items")), f.allocateLocal(map[kind]string{kindList: "i", kindMap: "key"}[source.kind])
	item, element := newElements(source, target, f.allocateLocal("item"))
	element.name, element.isRequired = collection+"["+index+"]", true
	f.writeLine("%s := make(%s, len(%s))", collection, target.typeName, source.formatValue())
	f.writeLine("for %s, %s := range %s {", index, item.name, source.formatValue())
	f.writeAssignment(element, assignment{source: item})
	f.writeLine("}")
	return collection
}

// findUserFunction returns the adapter's only function from the type of source to that of target, or nil.
func (f *function) findUserFunction(source, target *node) *plan.Function {
	domain, client := f.orderPair(source, target)
	found := slices.DeleteFunc(slices.Clone(f.options.Functions), func(fn plan.Function) bool {
		return fn.IsRequest != f.isRequest || fn.API != client.typeName || f.qualifyPackage(f.port.Name.Pkg())+"."+fn.Domain != domain.typeName
	})
	if len(found) != 1 {
		return nil
	}
	return &found[0]
}

func (f *function) formatUserCall(fn *plan.Function, source *node) string {
	if !slices.Contains(f.code.Reused, fn.Name) {
		f.code.Reused = append(f.code.Reused, fn.Name)
	}
	if fn.ByPointer {
		return fn.Name + "(" + strings.TrimPrefix("&"+source.formatValue(), "&*") + ")"
	}
	return fn.Name + "(" + source.formatValue() + ")"
}
