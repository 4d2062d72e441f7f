// Package reviewbotguest takes bounded snapshots of values, without running any of the project's code.
// It is compiled at the reviewed module's language version, so it is written in old Go.
package reviewbotguest

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"
)

const (
	mostNodes   = 1500 // in one snapshot, beyond which only plain values are read
	mostParts   = 100
	deepest     = 12
	longestText = 4000
)

// A node goes by the hash of its content, and is logged once. The runner's `Node` says what the forms are.
type node struct {
	Form   string   `json:"form"`
	Type   string   `json:"type,omitempty"`
	Text   string   `json:"text,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Parts  []uint64 `json:"parts,omitempty"`
	Cut    bool     `json:"cut,omitempty"`
}

type typeFacts struct {
	name       string // with the import path of each named type before it, between bars
	isStandard bool
	isError    bool
	fields     []int // those that are read
	labels     []string
	hidesSome  bool
	zero       uint64 // the hash of its zero value, once that is known
}

var (
	module     = os.Getenv("REVIEWBOT_MODULE")
	skipsMaps  = os.Getenv("REVIEWBOT_SKIP_MAPS") != ""
	ownFolders = strings.FieldsFunc(os.Getenv("REVIEWBOT_OWN_FOLDERS"), isLineEnd)

	errorType = reflect.TypeOf((*error)(nil)).Elem()
	address   = regexp.MustCompile(`\b0x[0-9a-f]{10,12}\b`)
	inFolder  = regexp.MustCompile(`…[/\\]\S*`)
	drawn     = regexp.MustCompile(`[0-9]{5,}`)

	facts     = map[reflect.Type]*typeFacts{}
	sentinels = map[error]string{} // the variables that hold errors, named as types are
	logged    = map[uint64]bool{}
	unlogged  []byte
)

func isLineEnd(character rune) bool {
	return character == '\n'
}

type reader struct {
	nodes     int
	canChange bool // it met something that a copy of the value shares with it
	above     []reflect.Value
}

// take needs the lock `recording`.
func (r *reader) take(value reflect.Value) (hash uint64) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // for memory that was unmapped
	defer func() {
		if recover() != nil {
			hash = r.add(node{Form: "unknown"})
		}
	}()
	r.above = r.above[:0]
	return r.read(value, mostNodes, 0)
}

func (r *reader) add(made node) uint64 {
	r.nodes++
	hash := mix(mix(mix(14695981039346656037, made.Form), made.Type), made.Text)
	for _, label := range made.Labels {
		hash = mix(hash, label)
	}
	for _, part := range made.Parts {
		hash = (hash<<23 | hash>>41 ^ part) * 0x9e3779b97f4a7c15
	}
	if made.Cut {
		hash = mix(hash, "cut")
	}
	if !logged[hash] {
		logged[hash] = true
		encoded, _ := json.Marshal(made)
		unlogged = append(unlogged, "value\t"+strconv.FormatUint(hash, 10)+"\t"+string(encoded)+"\n"...)
	}
	return hash
}

// mix is FNV-1a, with a last round that parts one text from the next.
func mix(hash uint64, text string) uint64 {
	for index := 0; index < len(text); index++ {
		hash = (hash ^ uint64(text[index])) * 1099511628211
	}
	return (hash ^ 0xff) * 1099511628211
}

func (r *reader) read(value reflect.Value, budget, depth int) uint64 {
	if !value.IsValid() {
		return r.add(node{Form: "nil"})
	}
	known := factsOf(value.Type())
	if !value.IsZero() {
		return r.readNew(value, known, budget, depth)
	}
	// Most fields of a large struct are zero.
	if known.zero == 0 {
		known.zero = new(reader).readNew(value, known, mostNodes, 0)
	}
	r.nodes++
	return known.zero
}

func (r *reader) readNew(value reflect.Value, known *typeFacts, budget, depth int) uint64 {
	switch value.Kind() {
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Map, reflect.Ptr, reflect.Slice, reflect.UnsafePointer:
		if value.IsNil() {
			return r.add(node{Form: "nil", Type: known.name})
		}
	}
	if !known.isError {
		return r.readContent(value, known, budget, depth)
	}
	content, isPlain := r.readStandardError(value, budget, depth)
	if !isPlain {
		content = r.add(node{Form: "error", Type: known.name, Parts: []uint64{r.readContent(value, known, budget, depth)}})
	}
	if value.Kind() != reflect.Ptr {
		return content
	}
	// Callers tell sentinels apart with `errors.Is`, so one for another is more than a change of wording.
	if name := sentinels[value.Interface().(error)]; name != "" || isPlain && isStatic(value.Pointer()) {
		return r.add(node{Form: "sentinel", Type: name, Parts: []uint64{content}})
	}
	return content
}

// isStatic tells whether an address is among the program's variables, where the compiler puts one such as `io.EOF`.
func isStatic(address uintptr) bool {
	const reach = 1 << 28 // with 64 bits, the heap is much further off
	return address-reflect.ValueOf(&module).Pointer()+reach < 2*reach && unsafe.Sizeof(address) == 8
}

// readStandardError reads the errors that are a message and what it wraps. Their methods call none of the project's.
func (r *reader) readStandardError(value reflect.Value, budget, depth int) (uint64, bool) {
	made := node{Form: "message", Type: "error"}
	_, isOfRuntime := value.Interface().(runtime.Error)
	switch value.Type().String() {
	case "*errors.errorString", "*fmt.errorString", "*fmt.wrapError", "*fmt.wrapErrors":
	case "syscall.Errno", "context.deadlineExceededError":
		made.Type = value.Type().String()
	case "*errors.joinError":
		wrapped := value.Interface().(interface{ Unwrap() []error }).Unwrap()
		made.Parts = []uint64{r.text("", "string"), r.read(reflect.ValueOf(wrapped), budget, depth+1)}
		return r.add(made), true
	default:
		if !isOfRuntime || !factsOf(value.Type()).isStandard {
			return 0, false
		}
		made.Type = "runtime.Error"
	}
	var wrapped interface{}
	switch wrapper := value.Interface().(type) {
	case interface{ Unwrap() error }:
		wrapped = wrapper.Unwrap()
	case interface{ Unwrap() []error }:
		wrapped = wrapper.Unwrap()
	}
	message := r.text(value.Interface().(error).Error(), "string")
	made.Parts = []uint64{message, r.read(reflect.ValueOf(wrapped), budget, depth+1)}
	return r.add(made), true
}

func (r *reader) readContent(value reflect.Value, known *typeFacts, budget, depth int) uint64 {
	made := node{Form: "number", Type: known.name}
	switch value.Kind() {
	case reflect.Bool:
		made.Form, made.Text = "atom", strconv.FormatBool(value.Bool())
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		made.Text = strconv.FormatInt(value.Int(), 10)
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		made.Text = strconv.FormatUint(value.Uint(), 10)
	case reflect.Float32, reflect.Float64:
		made.Text = strconv.FormatFloat(value.Float(), 'g', -1, value.Type().Bits())
	case reflect.Complex64, reflect.Complex128:
		made.Form, made.Text = "atom", fmt.Sprint(value.Complex())
	case reflect.String:
		return r.text(value.String(), known.name)
	case reflect.Interface:
		made.Form, made.Parts = "interface", []uint64{r.read(value.Elem(), budget, depth)}
	case reflect.Ptr:
		r.canChange = true
		for _, outer := range r.above {
			if outer.Pointer() == value.Pointer() && outer.Type() == value.Type() {
				return r.add(node{Form: "unseen"})
			}
		}
		r.above = append(r.above, value)
		target := value.Elem()
		// Both `*T` and `T` may be errors, which must not make two of one.
		if known.isError {
			made.Parts = []uint64{r.readContent(target, factsOf(target.Type()), budget, depth)}
		} else {
			made.Parts = []uint64{r.read(target, budget, depth)}
		}
		r.above = r.above[:len(r.above)-1]
		made.Form = "pointer"
	case reflect.Slice, reflect.Array, reflect.Map, reflect.Struct:
		r.canChange = r.canChange || value.Kind() == reflect.Slice || value.Kind() == reflect.Map
		if budget <= 0 || depth > deepest {
			r.canChange = true
			return r.add(node{Form: "unseen"})
		}
		return r.readComposite(value, known, budget, depth+1)
	default:
		made.Form = "unknown"
	}
	return r.add(made)
}

func (r *reader) readComposite(value reflect.Value, known *typeFacts, budget, depth int) uint64 {
	made := node{Type: known.name}
	var inside []reflect.Value
	switch value.Kind() {
	case reflect.Struct:
		value = addressable(value)
		if known.isStandard {
			if hash, isSpecial := r.readStandard(value, known, budget, depth); isSpecial {
				return hash
			}
		}
		made.Form, made.Labels, made.Cut = "struct", known.labels, known.hidesSome
		inside = make([]reflect.Value, len(known.fields))
		for place, index := range known.fields {
			inside[place] = value.Field(index)
			if !inside[place].CanInterface() {
				inside[place] = reflect.NewAt(inside[place].Type(), unsafe.Pointer(inside[place].UnsafeAddr())).Elem()
			}
		}
	case reflect.Map:
		if skipsMaps || value.Len() > 10*mostParts {
			return r.add(node{Form: "unseen"})
		}
		var keys, items []reflect.Value
		for entries := value.MapRange(); entries.Next(); {
			keys, items = append(keys, entries.Key()), append(items, entries.Value())
		}
		return r.readMap(made, keys, items, budget, depth)
	default:
		if value.Kind() == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8 {
			made = shown(string(value.Bytes()), known.name)
			made.Form = "bytes"
			return r.add(made)
		}
		made.Form, made.Text, made.Cut = value.Kind().String(), strconv.Itoa(value.Len()), value.Len() > mostParts
		for index := 0; index < value.Len() && index < mostParts; index++ {
			inside = append(inside, value.Index(index))
		}
	}
	made.Parts = make([]uint64, len(inside))
	end := r.nodes + budget
	for index, part := range inside {
		// Half of what is left is kept back, or one large field would hide all those after it.
		share := end - r.nodes
		if index < len(inside)-1 {
			share /= 2
		}
		made.Parts[index] = r.read(part, share, depth)
	}
	return r.add(made)
}

// readMap gives each entry the same share, since they come in any order.
func (r *reader) readMap(made node, keys, items []reflect.Value, budget, depth int) uint64 {
	pairs := make([][2]uint64, len(keys))
	for index := range keys {
		share := budget / len(keys)
		pairs[index] = [2]uint64{r.read(keys[index], share+1, depth), r.read(items[index], share, depth)}
	}
	sort.Slice(pairs, func(one, other int) bool {
		if pairs[one][0] == pairs[other][0] {
			return pairs[one][1] < pairs[other][1]
		}
		return pairs[one][0] < pairs[other][0]
	})
	made.Form = "map"
	for _, pair := range pairs {
		made.Parts = append(made.Parts, pair[0], pair[1])
	}
	return r.add(made)
}

// readStandard reads the standard library's types whose value is not in their exported fields.
func (r *reader) readStandard(value reflect.Value, known *typeFacts, budget, depth int) (uint64, bool) {
	made := node{Form: "unknown", Type: known.name}
	switch value.Type().String() {
	case "time.Time":
		made.Form, made.Text = moment(value.Interface().(time.Time))
	case "bytes.Buffer", "strings.Builder", "regexp.Regexp", "time.Location", "reflect.rtype",
		"big.Int", "big.Float", "big.Rat", "netip.Addr", "netip.AddrPort", "netip.Prefix":
		content := value.Addr().Interface().(fmt.Stringer).String()
		made.Form, made.Parts = "stringer", []uint64{r.text(content, "string")}
	case "sync.Map":
		var keys, items []reflect.Value
		value.Addr().Interface().(*sync.Map).Range(func(key, item interface{}) bool {
			keys, items = append(keys, reflect.ValueOf(key)), append(items, reflect.ValueOf(item))
			return len(keys) <= 10*mostParts
		})
		if len(keys) <= 10*mostParts {
			return r.readMap(made, keys, items, budget, depth), true
		}
	default:
		switch value.Type().PkgPath() {
		case "sync":
			made.Form = "lock"
		case "context", "testing":
		default:
			if len(known.fields) > 0 || !known.hidesSome {
				return 0, false
			}
		}
	}
	return r.add(made), true
}

// moment tells a time that was read from the clock by its distance from now, which is the same in every run.
func moment(when time.Time) (form, text string) {
	if distance := time.Until(when).Round(time.Minute); distance == 0 || when != when.Round(0) {
		return "clock", distance.String()
	}
	return "time", when.GoString()
}

func (r *reader) text(content, typeName string) uint64 {
	r.nodes += len(content) / 200
	return r.add(shown(content, typeName))
}

// shown quotes a text. A long one is followed by a hash of all of it.
func shown(content, typeName string) node {
	steady := withoutNoise(content)
	made := node{Form: "text", Type: typeName, Cut: steady != content || len(steady) > longestText}
	if len(steady) > longestText {
		steady = steady[:longestText] + "…" + strconv.FormatUint(mix(0, steady), 36)
	}
	made.Text = strconv.Quote(steady)
	return made
}

// withoutNoise takes out addresses, the folders of this copy, and the numbers drawn for temporary files in them.
func withoutNoise(content string) string {
	if strings.Contains(content, "0x") {
		content = address.ReplaceAllString(content, "0x…")
	}
	steady := content
	for _, folder := range ownFolders {
		steady = strings.Replace(steady, folder, "…", -1)
	}
	if steady == content {
		return content
	}
	return inFolder.ReplaceAllStringFunc(steady, func(path string) string { return drawn.ReplaceAllString(path, "…") })
}

// addressable copies a value if need be, because a field that is not exported can only be read through its address.
func addressable(value reflect.Value) reflect.Value {
	if value.CanAddr() {
		return value
	}
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	return copied
}

func factsOf(of reflect.Type) *typeFacts {
	if known := facts[of]; known != nil {
		return known
	}
	path := of.PkgPath()
	if of.Kind() == reflect.Ptr && path == "" {
		path = of.Elem().PkgPath()
	}
	known := &typeFacts{name: nameOf(of), isError: of.Kind() != reflect.Interface && of.Implements(errorType)}
	known.isStandard = path != "" && !strings.Contains(strings.Split(path, "/")[0], ".") && !strings.HasPrefix(path, module)
	showsAll := !known.isStandard || path == "sync/atomic" || path == "container/list"
	for index := 0; of.Kind() == reflect.Struct && index < of.NumField(); index++ {
		switch field := of.Field(index); {
		case field.Name == "_":
		case showsAll || field.PkgPath == "":
			known.fields, known.labels = append(known.fields, index), append(known.labels, field.Name)
		default:
			known.hidesSome = true
		}
	}
	facts[of] = known
	return known
}

func nameOf(of reflect.Type) string {
	switch {
	case of.PkgPath() != "":
		return "|" + of.PkgPath() + "|" + of.String()
	case of.Kind() == reflect.Ptr:
		return "*" + nameOf(of.Elem())
	case of.Kind() == reflect.Slice:
		return "[]" + nameOf(of.Elem())
	case of.Kind() == reflect.Array:
		return "[" + strconv.Itoa(of.Len()) + "]" + nameOf(of.Elem())
	case of.Kind() == reflect.Map:
		return "map[" + nameOf(of.Key()) + "]" + nameOf(of.Elem())
	}
	return of.String()
}
