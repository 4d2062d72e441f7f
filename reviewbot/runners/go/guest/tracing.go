// Package reviewbotguest logs which statements one process runs.
// It is compiled at the reviewed module's language version, so it is written in old Go.
// It takes no lock, which would hide races from the detector. At worst a line is logged twice.
package reviewbotguest

import (
	"os"
	"runtime"
	"strings"
)

var (
	log     = openLog()
	started bool
	// Looking at the stack is slow, and an `init` may loop for long.
	looksLeft = 100000
)

func openLog() *os.File {
	path, inherited := os.LookupEnv("REVIEWBOT_TRACE")
	if !inherited {
		// A test has started its own binary with an environment of its own making.
		binary, _ := os.Executable()
		path = binary + ".trace"
	}
	file, _ := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	return file
}

// Start marks the end of start-up.
//
//go:norace
func Start() {
	started = true
}

// Hit logs a probe once. During start-up it does so only for what a test file asked for, as for a fixture.
//
//go:norace
//go:noinline
func Hit(seen *bool, probe string) {
	if *seen {
		return
	}
	if !started && looksLeft > 0 {
		looksLeft--
		if !calledByTestFile() {
			return
		}
	}
	*seen = true
	log.WriteString(probe + "\n")
}

func calledByTestFile() bool {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasSuffix(frame.File, "_test.go") {
			return true
		}
		if !more {
			return false
		}
	}
}
