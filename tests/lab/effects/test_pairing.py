from reviewbot.lab.effects.compare import compare
from reviewbot.runners.observing import Call, Observation, Value

FUNCTION = ("m.go", "Double")


def call(given, result, name="n", **fields):
    argument, seen = Value("number", str(given), given), {"result": Value("number", str(result), result)}
    return Call("Double", [(name, "positional", argument)], seen, **fields)


def own_calls(*pairs):
    return Observation([call(given, result, place="m_test.go:5") for given, result in pairs])


def results(comparison):
    return [(found.values.at_head.key, found.values.altered.key) for found in comparison.differences]


def test_the_same_calls_in_another_order_are_paired_by_their_arguments():
    head = own_calls((1, 2), (2, 4))
    assert results(compare(FUNCTION, [head], own_calls((2, 4), (1, 2)))) == []
    assert results(compare(FUNCTION, [head], own_calls((2, 5), (1, 2)))) == [(4, 5)]


def test_a_closure_is_not_paired_with_the_function_that_made_it():
    closure = call(0, 9, "step", place="m.go", closure="int -> int")
    head, altered = (Observation(inner=[call(given, 2, place="m.go"), closure]) for given in (1, 2))
    comparison = compare(FUNCTION, [head], altered)
    assert (comparison.calls, results(comparison)) == (1, [])
