package heed

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/heed-np/heed/internal/diag"
)

// configFile is a Config as TOML spells it.
type configFile struct {
	Config
	// These may each be text or a bare number.
	Time        any `toml:"time"`
	ContextSize any `toml:"context_size"`
	TargetSize  any `toml:"target_size"`

	Network   *Network   `toml:"network"`
	Optimiser *Optimiser `toml:"optimiser"`
}

// LoadConfig reads settings from a TOML file. Its keys are the fields of [Config] in lower case, with
// the tables [network] and [optimiser]; an unknown key is an error.
func LoadConfig(path string) (Config, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	decode := func(into *configFile) error {
		return toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	}
	var f configFile
	if err := decode(&f); err != nil {
		return Config{}, describeTOMLError(path, err)
	}
	c := f.Config
	// The defaults depend on the model, which may yet change, so the tables are laid over them later.
	c.Network = func(n *Network) { _ = decode(&configFile{Network: n}) }
	c.Optimiser = func(o *Optimiser) { _ = decode(&configFile{Optimiser: o}) }
	for _, field := range []struct {
		key   string
		value any
		parse func([]byte) error
	}{
		{"time", f.Time, func(text []byte) (err error) { c.Time, err = ParseTime(string(text)); return err }},
		{"context_size", f.ContextSize, c.ContextSize.UnmarshalText},
		{"target_size", f.TargetSize, c.TargetSize.UnmarshalText},
	} {
		if field.value != nil {
			if err := field.parse(fmt.Append(nil, field.value)); err != nil {
				return Config{}, diag.Usagef("%s, key %s: %v", path, field.key, err)
			}
		}
	}
	return c, nil
}

func describeTOMLError(path string, err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return diag.Usagef("%s, line %d: no setting is called %s; docs/commands.md lists them", path, line, strings.Join(strict.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return diag.Usagef("%s, line %d: %v", path, line, err)
	}
	return diag.Usagef("%s: %v", path, err)
}

// ParseTime reads a time limit, such as "90s" or "10m". A bare number is seconds.
func ParseTime(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return 0, errors.New("give a time such as 90s, 10m or 2h")
	}
	return limit, nil
}
