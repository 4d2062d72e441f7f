// Package reviewbotguest records calls, in the log of the probes, which know the test that owns each goroutine.
// It is compiled at the reviewed module's language version, so it is written in old Go.
package reviewbotguest

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The limits are counts, so that two runs of a test hold the same calls.
const (
	mostLooks    = 20000  // at the callers of one function, for one test or subtest
	mostCalls    = 200    // of one watched function, or on one line of a test, likewise
	mostReceived = 30     // by one fake during one call
	mostWork     = 300000 // nodes, for one watched function in a test with its subtests, and for all other calls there
	workOfACall  = 300
	mostFiles    = 100
)

// A Call has begun. Its exported fields are logged when it ends, for the runner's `Record`.
type Call struct {
	Hook      int                `json:"hook"`
	Owners    []string           `json:"owners,omitempty"`
	Place     string             `json:"place,omitempty"`
	Mark      string             `json:"mark,omitempty"`
	Arguments []uint64           `json:"arguments,omitempty"`
	After     map[int]uint64     `json:"after,omitempty"`
	Results   []uint64           `json:"results,omitempty"`
	Panic     uint64             `json:"panic,omitempty"`
	Left      map[string]uint64  `json:"left,omitempty"`
	Entered   map[string]bool    `json:"entered,omitempty"`
	Received  map[int][][]uint64 `json:"received,omitempty"`

	watched, folder string // as in a workKey, and the package's; both empty unless it is recorded as watched
	tally           *tally
	changeable      map[int]reflect.Value
	before          map[string]uint64 // variables and files
}

// A tally belongs to one test or subtest.
type tally struct {
	owners []string
	test   string
	looks  map[int]int
	calls  map[string]int
	open   []*Call
}

type workKey struct {
	test     string
	function string // its folder and name, if it is watched
}

type caller struct {
	place        string // its file's name and its line, if that is a test file
	isProduction bool
}

var (
	recording sync.Mutex
	tallies   = map[string]*tally{}
	work      = map[workKey]int{}
	callers   = map[uintptr]caller{}
	variables = map[string]map[string]interface{}{} // pointers, by the package's folder and the name
	marks     int
	only      = os.Getenv("REVIEWBOT_ONLY") // the folder and name of the one function to watch
	stdout    = os.Stdout                   // a test may swap it
	temporary = os.TempDir()
	scanned   = strings.FieldsFunc(os.Getenv("REVIEWBOT_SCANNED"), isLineEnd)
	startedAt = time.Now().Add(-time.Second) // a file's time stamp comes from a coarser clock
)

// Variable takes a pointer to a package-level variable. `prefix` is how a node's type names the package.
func Variable(folder, prefix, name string, pointer interface{}, isInReach bool) {
	recording.Lock()
	defer recording.Unlock()
	if variables[folder] == nil {
		variables[folder] = map[string]interface{}{}
	}
	if isInReach {
		variables[folder][name] = pointer
	}
	if held, isError := pointer.(*error); isError && reflect.ValueOf(*held).Kind() == reflect.Ptr && sentinels[*held] == "" {
		sentinels[*held] = prefix + name
	}
}

// State logs what a watched file's variables and constants are once its package is initialised.
func State(name string, value interface{}) {
	if isChild {
		return
	}
	recording.Lock()
	defer recording.Unlock()
	flush("state\t" + name + "\t" + strconv.FormatUint(new(reader).take(reflect.ValueOf(value)), 10))
}

// Watch begins a call of a watched function. Like `Closure` and `Own`, it returns nil unless the call is recorded.
//
//go:noinline
func Watch(hook int, function, folder string) *Call {
	return beginCall(hook, function, folder, false)
}

// Closure begins a call of a function literal in a watched function, if that has returned and so cannot answer for it.
//
//go:noinline
func Closure(hook int, function, folder string) *Call {
	return beginCall(hook, function, folder, true)
}

// Own begins a call of any other function, if it is a test that makes it.
//
//go:noinline
func Own(hook int) *Call {
	return beginCall(hook, "", "", false)
}

//go:noinline
func beginCall(hook int, function, folder string, isClosure bool) *Call {
	if isChild {
		return nil
	}
	recording.Lock()
	defer recording.Unlock()
	own := currentTally()
	for _, outer := range own.open {
		if isClosure && outer.watched == folder+function {
			return nil
		}
		if folder != "" {
			outer.Entered[function] = true
		}
	}
	if own.looks[hook]++; own.looks[hook] > mostLooks {
		return nil
	}
	watched, place := folder+function, callerAt(5).place
	isWatched := watched != "" && (only == "" || only == watched) && own.admit(watched, watched)
	if place != "" && !own.admit(place, "") {
		place = ""
	}
	if !isWatched && place == "" {
		return nil
	}
	call := &Call{Hook: hook, Owners: own.owners, Place: place, tally: own}
	call.Entered, call.Received, call.changeable = map[string]bool{}, map[int][][]uint64{}, map[int]reflect.Value{}
	own.open = append(own.open, call)
	if folder != "" {
		call.Entered[function] = true
	}
	if isWatched {
		call.watched, call.folder = watched, folder
		call.before = call.surroundings()
		marks++
		call.Mark = strconv.Itoa(os.Getpid()) + "." + strconv.Itoa(marks)
		call.markOutput()
	}
	return call
}

// admit counts a call of a function or on a line, unless there have been too many or they took too much work.
func (own *tally) admit(counted, watched string) bool {
	own.calls[counted]++
	return own.calls[counted] <= mostCalls && work[workKey{own.test, watched}] <= mostWork
}

// Given takes the receiver and the arguments.
func (call *Call) Given(arguments ...interface{}) {
	recording.Lock()
	defer recording.Unlock()
	for index, argument := range arguments {
		var read reader
		call.Arguments = append(call.Arguments, read.take(reflect.ValueOf(argument)))
		if read.canChange {
			call.changeable[index] = reflect.ValueOf(argument)
		}
		call.charge(read.nodes)
	}
}

// Yields takes a pointer to an iterator's `yield`, and makes that a fake, as nothing else would show what it is given.
func (call *Call) Yields(hook int, pointer interface{}) {
	variable := reflect.ValueOf(pointer).Elem()
	yield := reflect.ValueOf(variable.Interface())
	if yield.IsNil() {
		return
	}
	variable.Set(reflect.MakeFunc(yield.Type(), func(values []reflect.Value) []reflect.Value {
		receive(call.tally, hook, values)
		return yield.Call(values)
	}))
}

// IsFaking tells a function of a test file whether production code called it, during a call that is recorded.
//
//go:noinline
func IsFaking(hook int) bool {
	recording.Lock()
	defer recording.Unlock()
	own := currentTally()
	if len(own.open) == 0 {
		return false
	}
	own.looks[hook]++
	return own.looks[hook] <= mostLooks && callerAt(4).isProduction
}

// Fake takes what such a function received.
func Fake(hook int, arguments ...interface{}) {
	values := make([]reflect.Value, len(arguments))
	for index, argument := range arguments {
		values[index] = reflect.ValueOf(argument)
	}
	recording.Lock()
	own := currentTally()
	recording.Unlock()
	receive(own, hook, values)
}

func receive(own *tally, hook int, values []reflect.Value) {
	recording.Lock()
	defer recording.Unlock()
	var hashes []uint64
	for _, call := range own.open {
		if len(call.Received[hook]) >= mostReceived {
			continue
		}
		if hashes == nil {
			var read reader
			hashes = make([]uint64, len(values))
			for index, value := range values {
				hashes[index] = read.take(value)
			}
			call.charge(read.nodes)
		}
		call.Received[hook] = append(call.Received[hook], hashes)
	}
}

// Leave is deferred with pointers to the results. A panic is recorded, and goes on from here with its stack still below.
//
//go:noinline
func (call *Call) Leave(results ...interface{}) {
	var counters [1]uintptr
	runtime.Callers(2, counters[:])
	above, _ := runtime.CallersFrames(counters[:]).Next()
	switch above.Function {
	case "runtime.Goexit": // as when a callback calls `t.Fatal`
		call.end(nil)
	case "runtime.gopanic":
		thrown := recover()
		call.end(func(read *reader) { call.Panic = read.take(reflect.ValueOf(thrown)) })
		panic(thrown)
	default:
		call.end(func(read *reader) {
			for _, result := range results {
				call.Results = append(call.Results, read.take(reflect.ValueOf(result).Elem()))
			}
		})
	}
}

func (call *Call) end(readOutcome func(*reader)) {
	recording.Lock()
	defer recording.Unlock()
	for index, open := range call.tally.open {
		if open == call {
			call.tally.open = append(call.tally.open[:index], call.tally.open[index+1:]...)
			break
		}
	}
	if readOutcome == nil {
		return
	}
	var read reader
	readOutcome(&read)
	call.After, call.Left = map[int]uint64{}, map[string]uint64{}
	for index, value := range call.changeable {
		call.After[index] = read.take(value)
	}
	if call.watched != "" {
		call.markOutput()
		after := call.surroundings()
		for name := range call.before {
			if _, isThere := after[name]; !isThere && len(after) < mostFiles {
				call.Left[name] = read.add(node{Form: "nil"})
			}
		}
		for name, hash := range after {
			if call.before[name] != hash {
				call.Left[name] = hash
			}
		}
	}
	call.charge(read.nodes + workOfACall)
	encoded, _ := json.Marshal(call)
	flush("call\t" + string(encoded))
}

func (call *Call) charge(nodes int) {
	work[workKey{call.tally.test, call.watched}] += nodes
}

// markOutput stands before and after what a call prints, since only the runner can read that.
func (call *Call) markOutput() {
	stdout.WriteString("\x1e" + call.Mark + "\n")
}

// surroundings reads the package's variables, the temporary files, and the files in the folders that tests use.
func (call *Call) surroundings() map[string]uint64 {
	var read reader
	found := map[string]uint64{}
	for name, pointer := range variables[call.folder] {
		found["global "+name] = read.take(reflect.ValueOf(pointer).Elem())
	}
	for _, folder := range append([]string{temporary}, scanned...) {
		left := mostFiles
		filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			isInTree := folder != temporary
			switch {
			case err != nil || path == folder || isInTree && strings.HasSuffix(path, ".go"):
				return nil
			case isInTree && entry.IsDir():
				return filepath.SkipDir
			case left == 0:
				return filepath.SkipAll
			}
			left--
			read.nodes += 10
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				found["file "+withoutNoise(path)] = read.file(path, info)
			}
			return nil
		})
	}
	call.charge(read.nodes)
	return found
}

// file reads only what this process may have written.
func (r *reader) file(path string, info fs.FileInfo) uint64 {
	if info.ModTime().After(startedAt) && info.Size() < 1<<20 {
		if content, err := os.ReadFile(path); err == nil {
			return r.text(string(content), "string")
		}
	}
	return r.add(node{Form: "unseen"})
}

// currentTally is that of the test that owns this goroutine, else one for all the tests that are running.
func currentTally() *tally {
	mutex.Lock()
	defer mutex.Unlock()
	key, known := running[labels()]
	if !known {
		var all []string
		for _, owner := range running {
			all = append(all, owner)
		}
		sort.Strings(all)
		key = strings.Join(all, "\n")
	}
	own := tallies[key]
	if own == nil {
		own = &tally{owners: strings.FieldsFunc(key, isLineEnd), test: strings.Split(key, subtestMark)[0]}
		own.looks, own.calls = map[int]int{}, map[string]int{}
		tallies[key] = own
	}
	return own
}

//go:noinline
func callerAt(skip int) caller {
	var counters [1]uintptr
	runtime.Callers(skip, counters[:])
	found, known := callers[counters[0]]
	if !known {
		frame, _ := runtime.CallersFrames([]uintptr{counters[0]}).Next()
		if strings.HasSuffix(frame.File, "_test.go") {
			found.place = filepath.Base(frame.File) + ":" + strconv.Itoa(frame.Line)
		} else {
			// A symbol has an escape for each dot in the last part of its package's path.
			found.isProduction = strings.HasPrefix(strings.Replace(frame.Function, "%2e", ".", -1), module)
		}
		callers[counters[0]] = found
	}
	return found
}

// flush writes a line, after the values that it is the first to name.
func flush(line string) {
	log.Write(append(unlogged, line+"\n"...))
	unlogged = unlogged[:0]
}
