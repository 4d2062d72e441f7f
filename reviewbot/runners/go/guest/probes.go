// Package reviewbotguest records which test runs which probe.
// It is compiled at the reviewed module's language version, so it is written in old Go.
// The runner appends the constants count, origin and fallbackLog.
package reviewbotguest

import (
	"context"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"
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

const subtestMark = "\t/"

var (
	mutex    sync.Mutex
	isChild  = os.Getenv("REVIEWBOT_TOP") == ""
	log      = openLog()
	running  = map[unsafe.Pointer]string{}
	written  = map[string]bool{}
	specs    int // how many Ginkgo has come to
	unowned  = unsafe.Pointer(new(int))
	lastSeen [count]unsafe.Pointer // keeps a probe in a hot loop away from the mutex
)

// openLog finds the log of the package under test, even in a child process that was given a bare environment.
func openLog() *os.File {
	os.Unsetenv("REVIEWBOT_TOP")
	inherited, own := os.Getenv("REVIEWBOT_HITS"), ""
	if build, known := debug.ReadBuildInfo(); known && origin == "test binary" {
		checksum := crc32.ChecksumIEEE([]byte(strings.TrimSuffix(build.Path, ".test")))
		own = filepath.Join(filepath.Dir(fallbackLog), strconv.FormatUint(uint64(checksum), 10))
	}
	for _, path := range []string{inherited, own, fallbackLog} {
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			if isChild {
				binary, _ := os.Executable()
				file.WriteString("child\t" + origin + "\t" + strconv.FormatBool(path == inherited) + "\t" + binary + "\n")
			} else {
				file.WriteString("start\n")
			}
			return file
		}
	}
	return nil
}

// Enter marks the start of a test, and returns what marks its end.
func Enter(test string) func() {
	mutex.Lock()
	defer mutex.Unlock()
	if _, calledByAnother := running[labels()]; calledByAnother || isChild {
		return func() {}
	}
	return begin(test)
}

// EnterMethod does the same for a method of a suite, which one of the tests runs as a subtest.
func EnterMethod(method string) func() {
	mutex.Lock()
	defer mutex.Unlock()
	owner, known := running[labels()]
	test := strings.Split(owner, subtestMark)[0]
	if !known || strings.Contains(test, "\t") {
		return func() {}
	}
	return begin(test + "\t" + method)
}

// EnterSubtest does the same for a function that is given a `t`, if that is a subtest which has not yet entered.
func EnterSubtest(name string) func() {
	mutex.Lock()
	defer mutex.Unlock()
	owner, known := running[labels()]
	own := strings.Split(owner, subtestMark)[0] + subtestMark + name
	if !known || own == owner || !strings.Contains(name, "/") {
		return func() {}
	}
	return begin(own)
}

// EnterSpec hands the test that runs a Ginkgo suite, with all its goroutines, over to the next spec.
// Specs come in the same order in every run of a binary, so their place names them.
func EnterSpec() {
	specs++
	handOver("\t" + strconv.Itoa(specs))
}

// LeaveSpec hands it back.
func LeaveSpec() {
	handOver("")
}

func handOver(spec string) {
	mutex.Lock()
	defer mutex.Unlock()
	if test, known := running[labels()]; known {
		running[labels()] = strings.Split(test, "\t")[0] + spec
		forget()
	}
}

func begin(test string) func() {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("test", test)))
	own := labels()
	running[own] = test
	log.WriteString("begin\t" + test + "\n")
	forget()
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		delete(running, own)
		log.WriteString("end\t" + test + "\n")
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
	if isChild {
		// The log tells which of the parent's tests are running.
		write("hit in child", strconv.Itoa(probe))
		return
	}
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
