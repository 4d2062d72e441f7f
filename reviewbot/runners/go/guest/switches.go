// Package reviewbotguest says which variants are turned on.
// It is compiled at the reviewed module's language version, so it is written in old Go.
package reviewbotguest

import (
	"os"
	"strconv"
	"strings"
)

// On is set before any package that reads it is initialised, and never again.
var On [count]bool

func init() {
	for _, word := range strings.Fields(os.Getenv("REVIEWBOT_VARIANTS")) {
		if number, err := strconv.Atoi(word); err == nil {
			On[number] = true
		}
	}
}
