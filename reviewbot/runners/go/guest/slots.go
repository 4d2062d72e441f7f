// Package reviewbotguest gives each slot of a seed the value that the running variation has for it.
// It is compiled at the reviewed module's language version, so it is written in old Go.
package reviewbotguest

import (
	"fmt"
	"reflect"
	"unsafe"
)

// A change is the mutators' `Change`. A step is a position, a field's name, or a list that holds a map's key.
type change struct {
	Seed, Slot int
	Steps      []interface{}
	Action     string
	Data       interface{}
}

// Slot returns the value that the test has written, or that value with the variation's changes.
func Slot(number int, written interface{}) interface{} {
	for _, one := range running().changes {
		if one.Slot == number {
			value := reflect.New(reflect.TypeOf(written)).Elem()
			value.Set(reflect.ValueOf(written))
			ifItFits(func() { one.apply(value, one.Steps) })
			written = value.Interface()
		}
	}
	return written
}

// Offer lets the variation set a field of a variable or call a method on it. The results of a call are recorded.
func Offer(number int, pointer interface{}) {
	run, variable := running(), reflect.ValueOf(pointer)
	for _, one := range run.changes {
		if one.Slot != number {
			continue
		}
		if one.Action != "call" {
			ifItFits(func() { one.apply(variable, one.Steps) })
			continue
		}
		var method reflect.Value
		var arguments []reflect.Value
		ifItFits(func() {
			if method = variable.MethodByName(one.Steps[0].(string)); !method.IsValid() {
				method = variable.Elem().MethodByName(one.Steps[0].(string))
			}
			for index, data := range one.Data.([]interface{}) {
				of := method.Type().In(index)
				if method.Type().IsVariadic() && index == method.Type().NumIn()-1 {
					of = of.Elem()
				}
				arguments = append(arguments, build(of, data))
			}
		})
		results := method.Call(arguments)
		for index, result := range results {
			place := fmt.Sprintf("%d.%d.%d.%d", one.Seed, number, index, len(results))
			run.record(Point{place, one.Steps[0].(string), "result"}, viewOf(result, run.seed.home))
		}
	}
}

// ifItFits abandons a variation whose change does not fit the type, for which `reflect` panics.
func ifItFits(code func()) {
	defer func() {
		if recover() != nil {
			abandon("type")
		}
	}()
	code()
}

func (one change) apply(value reflect.Value, steps []interface{}) {
	if len(steps) == 0 {
		if value.Kind() == reflect.Interface && !value.IsNil() {
			value.Set(build(value.Elem().Type(), one.Data))
		} else {
			value.Set(build(value.Type(), one.Data))
		}
		return
	}
	step, isLast := steps[0], len(steps) == 1
	switch {
	case value.Kind() == reflect.Ptr:
		one.apply(value.Elem(), steps)
	case value.Kind() == reflect.Interface:
		copied := settable(value.Elem())
		one.apply(copied, steps)
		value.Set(copied)
	case value.Kind() == reflect.Map:
		key, item := build(value.Type().Key(), step.([]interface{})[0]), reflect.Value{}
		if !isLast || one.Action != "remove" {
			if item = value.MapIndex(key); !item.IsValid() {
				item = reflect.Zero(value.Type().Elem())
			}
			item = settable(item)
			one.apply(item, steps[1:])
		}
		value.SetMapIndex(key, item)
	case isLast && one.Action != "set":
		index := int(step.(float64))
		changed := reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, 0), value.Slice(0, index))
		if one.Action == "insert" {
			changed = reflect.Append(changed, build(value.Type().Elem(), one.Data))
		} else {
			index++
		}
		changed = reflect.AppendSlice(changed, value.Slice(index, value.Len()))
		value.Set(changed.Slice3(0, changed.Len(), changed.Len())) // a literal has no room to spare
	default:
		one.apply(partOf(value, step), steps[1:])
	}
}

func settable(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	return copied
}

// partOf returns an element or a field that can be set, also one that is not exported.
func partOf(value reflect.Value, step interface{}) reflect.Value {
	var field reflect.Value
	if name, isName := step.(string); isName {
		field = value.FieldByName(name)
	} else if value.Kind() == reflect.Struct {
		field = value.Field(int(step.(float64)))
	} else {
		return value.Index(int(step.(float64)))
	}
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
}

// build makes a value from a scalar, or from pairs of a step and the data for it.
func build(of reflect.Type, data interface{}) reflect.Value {
	value := reflect.New(of).Elem()
	switch given := data.(type) {
	case string:
		value.Set(reflect.ValueOf(given).Convert(kindOrType(of, reflect.String)))
	case bool:
		value.Set(reflect.ValueOf(given).Convert(kindOrType(of, reflect.Bool)))
	case float64:
		if of.Kind() == reflect.Interface && given == float64(int(given)) {
			value.Set(reflect.ValueOf(int(given)))
			break
		}
		value.Set(reflect.ValueOf(given).Convert(of))
		if of.Kind() != reflect.Interface && of.Kind() != reflect.Float32 && value.Convert(reflect.TypeOf(given)).Float() != given {
			panic("out of range")
		}
	default:
		switch of.Kind() {
		case reflect.Ptr:
			value.Set(build(of.Elem(), data).Addr())
			return value
		case reflect.Slice:
			value.Set(reflect.MakeSlice(of, len(data.([]interface{})), len(data.([]interface{}))))
		case reflect.Map:
			value.Set(reflect.MakeMap(of))
		}
		for _, entry := range data.([]interface{}) {
			pair := entry.([]interface{})
			change{Action: "set", Data: pair[1]}.apply(value, pair[:1])
		}
	}
	return value
}

// kindOrType refuses a conversion that an untyped constant would not undergo, as from a string to bytes.
func kindOrType(of reflect.Type, kind reflect.Kind) reflect.Type {
	if of.Kind() != kind && of.Kind() != reflect.Interface {
		panic("another kind")
	}
	return of
}
