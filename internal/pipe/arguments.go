package pipe

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heed-np/heed/internal/diag"
)

// Bind sets a command's flags from the request, and returns its other arguments: the model, then the data.
func (c *Call) Bind(cmd *cobra.Command) (args []string, err error) {
	c.Reword = func(text string) string { return reword(cmd.Root(), text) }
	cmd.Flags().AddFlagSet(cmd.Root().PersistentFlags())
	if c.Key != "" {
		args = append(args, "")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Arguments)) {
		value := c.Arguments[name]
		switch f := findFlag(cmd.Flags(), name); {
		case string(value) == "null":
		case name == "data":
			args = append(args, items(value)...)
		case f == nil:
			return nil, diag.Usagef("%s has no argument %q; it takes %s", cmd.Name(), name, strings.Join(argumentNames(cmd), ", "))
		default:
			for _, text := range spell(f, value) {
				if err := cmd.Flags().Set(f.Name, text); err != nil {
					return nil, diag.Usagef("%s cannot be %q: %v", name, text, cause(err))
				}
			}
		}
	}
	if cmd.ValidateArgs(args) != nil {
		return nil, diag.Usagef("%s is given too few or too many tables in `data`", cmd.Name())
	}
	if err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return nil, diag.Usagef("%s", strings.ReplaceAll(err.Error(), " flag", " argument"))
	}
	return args, nil
}

// cause strips from an error the words of the flag parser.
func cause(err error) error {
	if number, ok := errors.AsType[*strconv.NumError](err); ok && number.Func != "ParseFloat" && number.Func != "ParseBool" {
		return errors.New("give a whole number, within range")
	} else if ok {
		return number.Err
	}
	return cmp.Or(errors.Unwrap(err), err)
}

func findFlag(flags *pflag.FlagSet, name string) *pflag.Flag {
	if name == "n" {
		return flags.ShorthandLookup(name)
	}
	return flags.Lookup(strings.ReplaceAll(name, "_", "-"))
}

// argumentName is the caller's name for a flag. The manual calls --number -n throughout.
func argumentName(f *pflag.Flag) string {
	if f.Shorthand == "n" {
		return "n"
	}
	return strings.ReplaceAll(f.Name, "-", "_")
}

func argumentNames(cmd *cobra.Command) (names []string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, argumentName(f)) })
	return names
}

// spell returns what a flag would be given on a command line, once for each time that it is repeated.
func spell(f *pflag.Flag, value json.RawMessage) (texts []string) {
	placeholder, _ := pflag.UnquoteUsage(f)
	join := func(value json.RawMessage) string {
		if value[0] == '[' && !strings.Contains(placeholder, ":") {
			return commas(items(value))
		}
		return strings.Join(items(value), ":")
	}
	repeats := f.Value.Type() == "func" || f.Value.Type() == "stringArray"
	switch {
	case value[0] == '{': // by column, in the order given
		d := json.NewDecoder(bytes.NewReader(value))
		for _, _ = d.Token(); d.More(); { // it is known to be valid
			var own json.RawMessage
			column, _ := d.Token()
			_ = d.Decode(&own)
			texts = append(texts, column.(string)+"="+join(own))
		}
	case f.Value.Type() == "stringSlice": // a comma in a name is not a separator here
		return []string{commas(items(value))}
	case repeats:
		texts = items(value)
	default:
		return []string{join(value)}
	}
	if repeats && (len(texts) > 0 || value[0] == '{') {
		return texts
	}
	return []string{strings.Join(texts, ",")}
}

// items spells the items of a list, or a single value. A list inside a list takes commas.
func items(value json.RawMessage) (texts []string) {
	var list []json.RawMessage
	if value[0] != '[' {
		list = append(list, value)
	} else {
		_ = json.Unmarshal(value, &list)
	}
	for _, item := range list {
		var text string
		if item[0] == '[' {
			text = strings.Join(items(item), ",")
		} else if json.Unmarshal(item, &text) != nil { // a number keeps every digit
			text = string(item)
		}
		texts = append(texts, text)
	}
	return texts
}

func commas(texts []string) string {
	var b strings.Builder
	_ = csv.NewWriter(&b).WriteAll([][]string{texts})
	return strings.TrimSuffix(b.String(), "\n")
}

// mention matches a flag with any placeholder for a table, and quoted text, which is the user's and must stay.
var mention = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B(--[a-z][a-z-]*|-[no]\b)(?: FILE\b| MODEL\b)?|\bDATA,`)

// reword spells the flags in a message as arguments: --date-order becomes `date_order`.
func reword(root *cobra.Command, text string) string {
	return mention.ReplaceAllStringFunc(text, func(found string) string {
		if found == "DATA," {
			return "`data`,"
		}
		flag, _, _ := strings.Cut(found, " ")
		for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
			f := cmd.Flag(strings.TrimPrefix(flag, "--"))
			if len(flag) == 2 && flag[0] == '-' {
				f = cmd.Flags().ShorthandLookup(flag[1:])
			}
			if f != nil {
				return "`" + argumentName(f) + "`"
			}
		}
		return found
	})
}
