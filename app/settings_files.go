package app

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/caarlos0/env/v11"
)

// FileSuffix turns the name of any setting into that of a file which holds its value.
const FileSuffix = "_FILE"

// withFiles adds the settings that are given as files.
func withFiles(variables map[string]string) (map[string]string, error) {
	fields, err := env.GetFieldParamsWithOptions(&Settings{}, env.Options{Prefix: Prefix})
	if err != nil {
		return nil, err
	}
	variables = maps.Clone(variables)
	for _, field := range fields {
		name, fileName := field.Key, field.Key+FileSuffix
		if variables[fileName] == "" {
			continue
		}
		if variables[name] != "" {
			return nil, fmt.Errorf("%s and %s are both set: keep one", name, fileName)
		}
		content, err := os.ReadFile(variables[fileName])
		if err != nil {
			// Without the path, which may be the secret itself, put in the wrong variable.
			return nil, fmt.Errorf("read %s: %w", fileName, errors.Unwrap(err))
		}
		if variables[name] = strings.TrimRight(string(content), "\r\n"); variables[name] == "" {
			return nil, fmt.Errorf("%s names an empty file", fileName)
		}
	}
	return variables, nil
}
