// Package reviewbotguest says which variants are turned on.
// It is compiled at the reviewed module's language version, so it is written in old Go.
package reviewbotguest

import (
	"os"
	"strconv"
	"strings"
)

// On is set before any package that reads it is initialised, and never again.
var On [variantCount]bool

func init() {
	variants, inherited := os.LookupEnv("REVIEWBOT_VARIANTS")
	if !inherited {
		// A test has started its own binary with an environment of its own making.
		binary, _ := os.Executable()
		content, _ := os.ReadFile(binary + ".variants")
		variants = string(content)
	}
	for _, word := range strings.Fields(variants) {
		if number, err := strconv.Atoi(word); err == nil {
			On[number] = true
		}
	}
}
