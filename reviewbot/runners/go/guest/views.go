// Package reviewbotguest shows as much of a value as a check in the test's own package could name and write down.
// It is compiled at the reviewed module's language version, so it is written in old Go.
package reviewbotguest

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	mostViews      = 400 // in one value
	mostElements   = 16
	mostSteps      = 4
	longestKey     = 20000
	longestLiteral = 200
)

// A view is the runner's `Value`. The label of each part is the Go code that leads to it.
type view struct {
	Kind, Text       string
	Key              interface{}
	Parts            map[string]view
	Literal, Private bool
}

func (v view) MarshalJSON() ([]byte, error) {
	if v.Parts == nil {
		v.Parts = map[string]view{}
	}
	return json.Marshal([]interface{}{v.Kind, v.Text, v.Key, v.Parts, v.Literal, true, v.Private})
}

var (
	errorType    = reflect.TypeOf((*error)(nil)).Elem()
	stringerType = reflect.TypeOf((*fmt.Stringer)(nil)).Elem()
	unknown      = view{Kind: "unknown", Text: "…"}
	unseen       = view{Kind: "unseen", Text: "…"}
	surroundings = surroundingsPattern()
)

// surroundingsPattern matches what a text has from this machine or this day: a path, an address, the year.
func surroundingsPattern() *regexp.Regexp {
	patterns := []string{`\b0x[0-9a-f]{9,}\b`, `\b` + strconv.Itoa(time.Now().Year()) + `\b.*`, `\b[\w.-]+\.test\b`}
	for _, folder := range strings.Split(os.Getenv("REVIEWBOT_OWN_FOLDERS"), "\n") {
		if len(folder) > 1 {
			patterns = append([]string{regexp.QuoteMeta(folder) + `\S*`}, patterns...)
		}
	}
	if host, _ := os.Hostname(); len(host) > 5 && host != "localhost" {
		patterns = append(patterns, regexp.QuoteMeta(host))
	}
	return regexp.MustCompile(strings.Join(patterns, "|"))
}

type viewer struct {
	home  reflect.Type
	count int
	above map[uintptr]bool
}

func viewOf(value reflect.Value, home reflect.Type) view {
	return (&viewer{home: home, above: map[uintptr]bool{}}).view(value, 0)
}

func (v *viewer) view(value reflect.Value, steps int) view {
	v.count++
	switch value.Kind() {
	case reflect.Interface, reflect.Ptr, reflect.Map, reflect.Slice, reflect.Func, reflect.Chan:
		if value.IsNil() {
			return view{Kind: "none", Text: "nil", Literal: true}
		}
	}
	if value.Type().Implements(errorType) && (value.Kind() == reflect.Interface || value.Kind() == reflect.Ptr) {
		message := result(func() string { return value.Interface().(error).Error() })
		return view{Kind: "error", Text: message.Text, Key: "error", Parts: map[string]view{":message": message}}
	}
	switch value.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr, reflect.Complex64, reflect.Complex128:
		return unknown
	case reflect.Interface:
		// Its parts are behind a type assertion, so a check can only compare all of it.
		inner := v.view(value.Elem(), steps)
		if inner.Literal && inner.Kind != "none" {
			return view{Kind: "atom", Text: inner.Text, Key: inner.Text, Literal: true}
		}
		return v.byText(value, view{Kind: "object", Key: v.name(value.Type())})
	case reflect.Ptr:
		if v.above[value.Pointer()] || steps >= mostSteps {
			return unseen
		}
		v.above[value.Pointer()] = true
		defer delete(v.above, value.Pointer())
		if value.Elem().Kind() == reflect.Struct {
			return v.object(value, value.Elem(), steps)
		}
		target := v.view(value.Elem(), steps+1)
		return view{Kind: "object", Text: "&" + target.Text, Key: "pointer", Parts: map[string]view{"*": target}}
	case reflect.Struct:
		return v.object(value, value, steps)
	case reflect.Slice, reflect.Array, reflect.Map:
		return v.collection(value, steps)
	}
	return v.typed(scalar(value), value.Type())
}

func scalar(value reflect.Value) view {
	made, number := view{Kind: "number", Literal: true}, 0.0
	switch value.Kind() {
	case reflect.String:
		return text(value.String())
	case reflect.Bool:
		made.Kind, made.Text = "atom", strconv.FormatBool(value.Bool())
		made.Key = made.Text
		return made
	case reflect.Float32, reflect.Float64:
		made.Text, number = strconv.FormatFloat(value.Float(), 'g', -1, value.Type().Bits()), value.Float()
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return view{Kind: "atom", Text: made.Text, Key: made.Text}
		}
		if !strings.ContainsAny(made.Text, ".e") {
			made.Text += ".0"
		}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		made.Text, number = strconv.FormatInt(value.Int(), 10), float64(value.Int())
	default:
		made.Text, number = strconv.FormatUint(value.Uint(), 10), float64(value.Uint())
	}
	for unit := 1.0; unit <= 1e9; unit *= 1000 { // a time stamp, in seconds or a smaller unit
		if math.Abs(number/unit-float64(time.Now().Unix())) < 86400*400 {
			return unknown
		}
	}
	made.Key = json.Number(made.Text)
	return made
}

// text has a zero byte in its key in place of whatever comes from the surroundings.
func text(content string) view {
	if len(content) > longestKey || !utf8.ValidString(content) {
		return unknown
	}
	steady := surroundings.ReplaceAllString(content, "\x00")
	made := view{Kind: "text", Key: steady, Text: strconv.Quote(strings.Replace(steady, "\x00", "…", -1))}
	made.Literal = steady == content && len(made.Text) <= longestLiteral
	return made
}

// result calls a method such as `String`, which may not cope with the value.
func result(method func() string) (made view) {
	defer func() {
		if recover() != nil {
			made = unknown
		}
	}()
	return text(method())
}

// typed converts a literal that would otherwise have another type.
func (v *viewer) typed(made view, of reflect.Type) view {
	if name := v.name(of); made.Literal && name != "string" && name != "int" && name != "bool" && name != "float64" {
		made.Text = name + "(" + made.Text + ")"
	}
	return made
}

func (v *viewer) name(of reflect.Type) string {
	own := strings.Split(v.home.String(), ".")[0] + "."
	name := strings.Replace(of.String(), "interface {}", "interface{}", -1)
	for inner := of; ; inner = inner.Elem() {
		if inner.PkgPath() == v.home.PkgPath() {
			return strings.Replace(name, own, "", -1)
		}
		if kind := inner.Kind(); inner.Name() != "" || kind != reflect.Slice && kind != reflect.Map && kind != reflect.Ptr {
			return name
		}
	}
}

// byText adds what `String` gives, where that is all that a test can see.
func (v *viewer) byText(value reflect.Value, made view) view {
	made.Text = v.name(value.Type()) + "{…}"
	if value.CanAddr() && value.Kind() == reflect.Struct {
		value = value.Addr()
	}
	if value.Type().Implements(stringerType) {
		shown := result(func() string { return value.Interface().(fmt.Stringer).String() })
		made.Text, made.Parts = shown.Text, map[string]view{".String()": shown}
	}
	return made
}

func (v *viewer) object(outer, value reflect.Value, steps int) view {
	of := value.Type()
	if v.count > mostViews || steps >= mostSteps || of.PkgPath() == "testing" || of.PkgPath() == "sync" {
		return unseen
	}
	made := view{Kind: "object", Text: v.name(of) + "{…}", Key: v.name(of), Parts: map[string]view{}}
	if !value.CanAddr() {
		value = settable(value)
	}
	for index := 0; index < of.NumField(); index++ {
		field := of.Field(index)
		isOwn := field.PkgPath == v.home.PkgPath()
		if field.Name != "_" && field.Type.Kind() != reflect.Func && (field.PkgPath == "" || isOwn) {
			part := v.view(partOf(value, float64(index)), steps+1)
			part.Private = isOwn && !strings.HasSuffix(field.PkgPath, "_test")
			made.Parts["."+field.Name] = part
		}
	}
	if len(made.Parts) == 0 {
		return v.byText(outer, made)
	}
	return made
}

func (v *viewer) collection(value reflect.Value, steps int) view {
	of := value.Type()
	if of.Kind() == reflect.Slice && of.Elem().Kind() == reflect.Uint8 {
		if of.Implements(stringerType) {
			return v.byText(value, view{Kind: "object", Key: v.name(of)})
		}
		made := text(string(value.Bytes()))
		return view{Kind: "object", Text: made.Text, Key: v.name(of), Parts: map[string]view{"string": made}}
	}
	made := view{Kind: "list", Key: value.Len(), Parts: map[string]view{}, Literal: value.Len() <= mostElements}
	if of.Kind() == reflect.Map {
		made.Kind, made.Key = "map", nil
	}
	if v.count > mostViews || steps >= mostSteps || of.Kind() == reflect.Map && !made.Literal {
		return unseen
	}
	var elements []string
	add := func(key, prefix string, item reflect.Value) {
		part := v.view(item, steps+1)
		made.Parts["["+key+"]"], made.Literal = part, made.Literal && part.Literal
		elements = append(elements, prefix+v.elided(part.Text, of.Elem()))
	}
	if of.Kind() == reflect.Map {
		keys := map[string]reflect.Value{}
		var texts []string
		for _, key := range value.MapKeys() {
			shown := v.view(key, mostSteps)
			if !shown.Literal {
				return unknown
			}
			texts = append(texts, v.elided(shown.Text, of.Key()))
			keys[texts[len(texts)-1]] = key
		}
		sort.Strings(texts)
		for _, key := range texts {
			add(key, key+": ", value.MapIndex(keys[key]))
		}
	}
	for index := 0; of.Kind() != reflect.Map && index < value.Len() && index < mostElements; index++ {
		add(strconv.Itoa(index), "", value.Index(index))
	}
	made.Text = v.name(of) + "{" + strings.Join(elements, ", ") + "}"
	if len(made.Text) > longestLiteral || strings.ContainsAny(v.name(of), " ") {
		made.Text, made.Literal = v.name(of)+"{…}", false
	}
	return made
}

// elided leaves out of an element the type that the literal around it implies.
func (v *viewer) elided(code string, of reflect.Type) string {
	name := v.name(of)
	if strings.HasPrefix(code, name+"(") {
		return code[len(name)+1 : len(code)-1]
	}
	if strings.HasPrefix(code, name+"{") {
		return code[len(name):]
	}
	return code
}
