// This file joins the tests of a package that uses Ginkgo, and frames each spec in their output.
// It is compiled at the reviewed module's language version and with any Ginkgo 2, so it uses nothing newer.
package reviewbotguest_test

import (
	"encoding/json"
	"flag"
	"os"
	"path"

	"github.com/onsi/ginkgo/v2"
)

var (
	// A child process that runs the binary again does not get the flag.
	reviewbotIsAsked = flag.Bool("reviewbot.specs", false, "frame each spec in the output")
	reviewbotStdout  = os.Stdout // a spec may swap it
)

var _ = ginkgo.ReportBeforeEach(func(report ginkgo.SpecReport) { reviewbotFrame("begin", report) })

var _ = ginkgo.ReportAfterEach(func(report ginkgo.SpecReport) { reviewbotFrame("end", report) })

var _ = ginkgo.ReportAfterSuite("reviewbot", func(suite ginkgo.Report) {
	for _, report := range suite.SpecReports {
		if report.LeafNodeType.String() != "It" {
			reviewbotFrame("suite", report)
		}
	}
})

func reviewbotFrame(event string, report ginkgo.SpecReport) {
	if !*reviewbotIsAsked {
		return
	}
	var nodes []interface{}
	for index, place := range report.ContainerHierarchyLocations {
		nodes = append(nodes, []interface{}{path.Base(place.FileName), place.LineNumber, report.ContainerHierarchyTexts[index]})
	}
	leaf, failure := report.LeafNodeLocation, report.Failure
	frame, _ := json.Marshal(map[string]interface{}{
		"event":   event,
		"nodes":   append(nodes, []interface{}{path.Base(leaf.FileName), leaf.LineNumber, report.LeafNodeText}),
		"ordered": report.IsInOrderedContainer,
		"state":   report.State.String(),
		"seconds": report.RunTime.Seconds(),
		"message": failure.Message,
		"panic":   failure.ForwardedPanic,
		"file":    path.Base(failure.Location.FileName),
		"line":    failure.Location.LineNumber,
		"stack":   failure.Location.FullStackTrace,
		"during":  failure.FailureNodeType.String(),
	})
	reviewbotStdout.WriteString("\x16=== SPEC " + string(frame) + "\n")
}
