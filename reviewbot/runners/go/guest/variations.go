// Package reviewbotguest runs many variations of tests in one process, and stops any that would reach outside.
// It is compiled at the reviewed module's language version, so it is written in old Go.
package reviewbotguest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	moreMemory   = 64 << 20
	mostTime     = time.Second
	mostObserved = 100 // by one seed, which may have a loop
)

// These spare a varied file imports of its own.
type (
	T        = testing.T
	Duration = time.Duration
)

// A Point has the place, the call and the key under which a value is recorded.
type Point [3]string

type seed struct {
	home   reflect.Type // of the seed's package
	start  func(*T)
	points []Point
}

type variation struct {
	Test    string
	Changes []change
}

// An outcome is one line of the log, for the runner's `Outcome`.
type outcome struct {
	Runs    []*seedRun `json:"runs"`
	Failure string     `json:"failure"`
}

type seedRun struct {
	Seen   []observed `json:"seen"`
	Probes []string   `json:"probes"`

	seed    seed
	next    int // the point after the last that was observed
	changes []change
	hit     []*bool
}

type observed struct {
	Point Point `json:"point"`
	Value view  `json:"value"`
}

var (
	tests = map[string][]int{}
	seeds = map[int]seed{}

	state        sync.Mutex
	current      *seedRun // nil during start-up
	failure      string
	wasOutside   bool // during start-up, so any variable may hold a connection or a file
	temporary, _ = filepath.EvalSymlinks(os.TempDir())
)

// AddTest names the seeds that stand for a test.
func AddTest(id string, numbers ...int) {
	tests[id] = numbers
}

// AddSeed takes a value of some type of the seed's package, which tells what the seed can name.
func AddSeed(number int, home interface{}, start func(*T), points ...Point) {
	seeds[number] = seed{reflect.TypeOf(home), start, points}
}

// SetUp prepares a testify suite for one test.
func SetUp(t *T, suite interface{ SetT(*T) }) {
	suite.SetT(t)
	for _, names := range [][2]string{{"SetupSuite", "TearDownSuite"}, {"SetupTest", "TearDownTest"}} {
		if method := reflect.ValueOf(suite).MethodByName(names[0]); method.IsValid() {
			method.Call(nil)
		}
		if method := reflect.ValueOf(suite).MethodByName(names[1]); method.IsValid() {
			t.Cleanup(func() { method.Call(nil) })
		}
	}
}

// RunAll logs a line for each variation, and ends the process. After a crash the runner starts it again for the rest.
func RunAll(t *T) {
	var variations []variation
	table, _ := os.ReadFile(os.Getenv("REVIEWBOT_VARIATIONS"))
	json.Unmarshal(table, &variations)
	log, _ := os.OpenFile(os.Getenv("REVIEWBOT_OUTCOMES"), os.O_WRONLY|os.O_APPEND, 0)
	mostMemory := 2*memoryInUse() + moreMemory
	for _, one := range variations {
		done := make(chan bool)
		go watch(done, mostMemory)
		line, _ := json.Marshal(runVariation(t, one))
		close(done)
		log.Write(append(line, '\n'))
	}
	os.Exit(0)
}

// watch ends the process if a variation loops for ever, as nothing less can stop a goroutine.
func watch(done chan bool, mostMemory uint64) {
	ticker := time.NewTicker(mostTime / 100)
	defer ticker.Stop()
	for ticks := 0; ticks < 100; ticks++ {
		select {
		case <-done:
			return
		case <-ticker.C:
			if memoryInUse() > mostMemory {
				os.Exit(1)
			}
		}
	}
	os.Exit(tooLong)
}

func memoryInUse() uint64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.HeapAlloc
}

func runVariation(t *T, one variation) (result outcome) {
	numbers := tests[one.Test]
	if len(one.Changes) > 0 {
		numbers = []int{one.Changes[0].Seed}
	}
	for _, number := range numbers {
		own := &seedRun{seed: seeds[number], changes: one.Changes}
		if why := own.run(t); why == "" {
			result.Runs = append(result.Runs, own)
		} else {
			result.Failure = why
		}
	}
	return result
}

// run returns why the run does not count, if it does not.
func (run *seedRun) run(t *T) string {
	state.Lock()
	current, failure = run, ""
	isRefused := wasOutside
	state.Unlock()
	if isRefused || run.seed.start == nil {
		return "outside"
	}
	defer restoreProcess()()
	t.Run("", func(t *T) { Apart(func() { run.seed.start(t) }) })
	state.Lock()
	defer state.Unlock()
	current = &seedRun{seed: run.seed} // for goroutines that it has left running
	for _, seen := range run.hit {
		*seen = false
	}
	return failure
}

// restoreProcess returns a function that undoes what tests often do to the process.
func restoreProcess() func() {
	environment, arguments, stdout, stderr := os.Environ(), os.Args, os.Stdout, os.Stderr
	return func() {
		os.Args, os.Stdout, os.Stderr = arguments, stdout, stderr
		if !reflect.DeepEqual(environment, os.Environ()) {
			os.Clearenv()
			for _, entry := range environment {
				if pair := strings.SplitN(entry, "=", 2); len(pair) == 2 {
					os.Setenv(pair[0], pair[1])
				}
			}
		}
	}
}

// Apart runs code in a goroutine of its own, so that neither `t.Fatal` nor a panic ends more than that code.
func Apart(code func()) {
	done := make(chan bool)
	go func() {
		defer close(done)
		defer func() {
			if thrown := recover(); thrown != nil {
				run := running()
				if run.next < len(run.seed.points) {
					run.record(run.seed.points[run.next], raised(thrown))
				}
			}
		}()
		code()
	}()
	<-done
}

func running() *seedRun {
	state.Lock()
	defer state.Unlock()
	return current
}

// See records the value at a point. It gets a pointer, which keeps the type that the test knows the value by.
func See(number int, evaluate func() interface{}) {
	run := running()
	point := run.seed.points[number]
	defer func() {
		if thrown := recover(); thrown != nil {
			run.record(point, raised(thrown))
		}
	}()
	run.record(point, viewOf(reflect.ValueOf(evaluate()).Elem(), run.seed.home))
	state.Lock()
	run.next = number + 1
	state.Unlock()
}

func (run *seedRun) record(point Point, value view) {
	state.Lock()
	defer state.Unlock()
	if len(run.Seen) < mostObserved {
		run.Seen = append(run.Seen, observed{point, value})
	}
}

// Start and Hit are called by the probes of a traced file.
func Start() {}

// Hit notes a probe once for each run of a seed.
//
//go:norace
func Hit(seen *bool, probe string) {
	if *seen {
		return
	}
	state.Lock()
	defer state.Unlock()
	if current != nil && len(current.Probes) < 10000 {
		*seen = true
		current.hit, current.Probes = append(current.hit, seen), append(current.Probes, probe)
	}
}

// Outside stands before each statement that may reach beyond the process. No variation gets past it.
func Outside() {
	state.Lock()
	isStartUp := current == nil
	wasOutside = wasOutside || isStartUp
	state.Unlock()
	if !isStartUp {
		abandon("outside")
	}
}

// Inside stands around a path that is about to be written to, and lets only the temporary folder pass.
func Inside(path string) string {
	if path != os.DevNull && !isTemporary(path) {
		Outside()
	}
	return path
}

// InsideFolder does so for the first argument of `os.CreateTemp` and its kin, which may be empty.
func InsideFolder(folder string) string {
	if folder == "" {
		Inside(filepath.Join(os.TempDir(), "new"))
	} else {
		Inside(filepath.Join(folder, "new"))
	}
	return folder
}

func isTemporary(path string) bool {
	if !filepath.IsAbs(path) || strings.Contains(path, "..") {
		return false
	}
	rest := ""
	for ; path != filepath.Dir(path); path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest) {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return temporary != "" && strings.HasPrefix(filepath.Join(real, rest), temporary+string(os.PathSeparator))
		}
	}
	return false
}

// abandon ends the goroutine in a way that no `recover` can undo, and marks the run as one that does not count.
func abandon(why string) {
	state.Lock()
	failure = why
	state.Unlock()
	runtime.Goexit()
}

func raised(thrown interface{}) view {
	return view{Kind: "raised", Text: "a panic", Key: fmt.Sprintf("%T", thrown)}
}
