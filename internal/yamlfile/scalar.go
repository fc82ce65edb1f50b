package yamlfile

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// decodeScalar decodes n into v. The caller prints the error after the value's path.
func (f *File) decodeScalar(n *yaml.Node, v reflect.Value, zeroAllowed bool) error {
	if n.Kind != yaml.ScalarNode {
		return errors.New("must be a single value, not a list or a mapping; put it in quotes if it is a string")
	}
	if isNull(n) {
		return errors.New("has no value; give it one, or remove it")
	}
	text, variables, err := expandVariables(n.Value, f.opts.LookupEnv)
	if err != nil {
		return err
	}
	switch err = setFromText(v, text); {
	case err != nil, zeroAllowed, !v.IsZero(), v.Kind() == reflect.Bool:
	case v.Kind() == reflect.String:
		err = errors.New("must not be empty; give it a value, or remove it")
	default:
		err = errors.New("must not be 0; give it a value above 0, or remove it to get the default")
	}
	if err != nil && len(variables) > 0 {
		return fmt.Errorf("(from %s) %w", strings.Join(variables, ", "), err)
	}
	return err
}

var booleansByText = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// setFromText parses text according to the type of v, not the YAML tag: a quoted
// number or a variable can be a number, 010 is ten, and 1.10 stays 1.10 in a string.
func setFromText(v reflect.Value, text string) error {
	trimmed := strings.TrimSpace(text)
	switch destination := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return destination.UnmarshalText([]byte(text))
	case *time.Duration:
		var err error
		if *destination, err = time.ParseDuration(trimmed); err != nil {
			return errors.New("must be a duration with a unit; write it as 200ms, 30s, 5m or 24h")
		}
		return nil
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		boolean, ok := booleansByText[strings.ToLower(trimmed)]
		if !ok {
			return errors.New("must be true or false")
		}
		v.SetBool(boolean)
	case v.CanInt():
		integer, err := strconv.ParseInt(strings.ReplaceAll(trimmed, "_", ""), 10, v.Type().Bits())
		if errors.Is(err, strconv.ErrRange) {
			return errors.New("is too large; use a smaller number")
		} else if err != nil {
			return errors.New("must be a whole number; write it in digits, such as 10")
		}
		v.SetInt(integer)
	case v.CanFloat():
		number, err := strconv.ParseFloat(trimmed, v.Type().Bits())
		if err != nil {
			return errors.New("must be a number; write it with a decimal point and no unit, such as 0.5")
		}
		v.SetFloat(number)
	default:
		panic("yamlfile: cannot decode into " + v.Type().String())
	}
	return nil
}

// variablePattern matches the $${ escape, a well-formed variable, or the start of a malformed one.
var variablePattern = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(:-[^{}]*)?\}|\$\{`)

// expandVariables replaces the variables in text, non-recursively, and also returns their names.
func expandVariables(text string, lookupEnv func(string) (string, bool)) (expanded string, variables []string, err error) {
	if lookupEnv == nil {
		return text, nil, nil
	}
	var unsetNames []string
	expanded = variablePattern.ReplaceAllStringFunc(text, func(ref string) string {
		match := variablePattern.FindStringSubmatch(ref)
		name, defaultSuffix := match[1], match[2]
		if ref == "$${" {
			return "${"
		}
		if name == "" {
			err = errors.New("has a malformed variable; write ${NAME} or ${NAME:-default}, or $${ for a literal ${")
			return ""
		}
		variables = append(variables, "${"+name+"}")
		value, ok := lookupEnv(name)
		if !ok && defaultSuffix == "" {
			unsetNames = append(unsetNames, name)
		}
		return cmp.Or(value, strings.TrimPrefix(defaultSuffix, ":-"))
	})
	if len(unsetNames) > 0 {
		err = fmt.Errorf("needs a variable that is not set: %s; set it, or write ${%s:-default}", strings.Join(unsetNames, ", "), unsetNames[0])
	}
	return expanded, variables, err
}
