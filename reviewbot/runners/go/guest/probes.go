// Package reviewbotguest records which test runs which probe.
// It is compiled at the reviewed module's language version, so it is written in old Go.
package reviewbotguest

import (
	"context"
	"os"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A goroutine inherits its profiler labels from the one that starts it, so their address names its test.
//
//go:linkname labels runtime/pprof.runtime_getProfLabel
func labels() unsafe.Pointer

var (
	mutex    sync.Mutex
	log      = openLog()
	running  = map[unsafe.Pointer]string{}
	written  = map[string]bool{}
	unowned  = unsafe.Pointer(new(int))
	lastSeen [count]unsafe.Pointer // keeps a probe in a hot loop away from the mutex
)

func openLog() *os.File {
	file, _ := os.OpenFile(os.Getenv("REVIEWBOT_HITS"), os.O_WRONLY|os.O_APPEND, 0)
	// A child process cannot tell whose it is.
	os.Unsetenv("REVIEWBOT_HITS")
	return file
}

// Enter marks the start of a test, and returns what marks its end.
func Enter(test string) func() {
	mutex.Lock()
	defer mutex.Unlock()
	if _, calledByAnother := running[labels()]; calledByAnother {
		return func() {}
	}
	return begin(test)
}

// EnterMethod does the same for a method of a suite, which one of the tests runs as a subtest.
func EnterMethod(method string) func() {
	mutex.Lock()
	defer mutex.Unlock()
	test, known := running[labels()]
	if !known || strings.Contains(test, "\t") {
		return func() {}
	}
	write("enter", test+"\t"+method)
	return begin(test + "\t" + method)
}

func begin(test string) func() {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("test", test)))
	own := labels()
	running[own] = test
	forget()
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		delete(running, own)
		forget()
	}
}

func forget() {
	for probe := range lastSeen {
		atomic.StorePointer(&lastSeen[probe], nil)
	}
}

// Hit credits a probe to the test that owns this goroutine, else to all that are running, else to none.
func Hit(probe int) {
	owner := labels()
	if owner == nil {
		owner = unowned
	}
	if atomic.LoadPointer(&lastSeen[probe]) == owner {
		return
	}
	mutex.Lock()
	defer mutex.Unlock()
	atomic.StorePointer(&lastSeen[probe], owner)
	if test, known := running[owner]; known || len(running) == 0 {
		write(strconv.Itoa(probe), test)
		return
	}
	for _, test := range running {
		write(strconv.Itoa(probe), test)
	}
}

func write(event, test string) {
	line := event + "\t" + test + "\n"
	if !written[line] {
		written[line] = true
		log.WriteString(line)
	}
}
