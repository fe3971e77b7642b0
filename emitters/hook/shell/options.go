package shell

import (
	"slices"
	"strings"
)

// options maps each option that a command was given, such as -f or --file, to its values.
type options map[string][]string

func (o options) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return o[name] != nil })
}

func (o options) values(names ...string) (values []string) {
	for _, name := range names {
		values = append(values, o[name]...)
	}
	return values
}

// value returns the last value of these options, or "".
func (o options) value(names ...string) string {
	if values := o.values(names...); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// leadingOptions parses the options before the first operand, and returns the remaining arguments as operands.
// valueOptions lists the options that take a value, as in "-o --output".
func leadingOptions(args []string, valueOptions string) (found options, operands []string) {
	found = options{}
	for len(args) > 0 && isOption(args[0]) {
		if args[0] == "--" {
			return found, args[1:]
		}
		args = found.take(args, valueOptions)
	}
	return found, args
}

// allOptions is leadingOptions for a program that also takes options after operands.
func allOptions(args []string, valueOptions string) (found options, operands []string) {
	found = options{}
	for len(args) > 0 {
		switch {
		case args[0] == "--":
			return found, append(operands, args[1:]...)
		case isOption(args[0]):
			args = found.take(args, valueOptions)
		default:
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	return found, operands
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// take records the options in the first argument, and returns the arguments that are left.
func (o options) take(args []string, valueOptions string) []string {
	arg, rest := args[0], args[1:]
	takesValue := func(name string) bool { return strings.Contains(" "+valueOptions+" ", " "+name+" ") }
	record := func(name, value string, hasValue bool) {
		if !hasValue && takesValue(name) && len(rest) > 0 {
			value, rest = rest[0], rest[1:]
		}
		o[name] = append(o[name], value)
	}
	if strings.HasPrefix(arg, "--") {
		record(strings.Cut(arg, "="))
		return rest
	}
	for i := 1; i < len(arg); i++ {
		name := "-" + arg[i:i+1]
		if takesValue(name) {
			record(name, arg[i+1:], i+1 < len(arg))
			break
		}
		record(name, "", true)
	}
	return rest
}
