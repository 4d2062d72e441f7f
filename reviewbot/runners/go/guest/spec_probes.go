// This file joins the tests of a package that uses Ginkgo, and tells the probes which spec is running.
package reviewbotguest_test

import (
	"github.com/onsi/ginkgo/v2"

	reviewbotGuest "reviewbotguest"
)

var _ = ginkgo.ReportBeforeEach(func(ginkgo.SpecReport) { reviewbotGuest.EnterSpec() })

var _ = ginkgo.ReportAfterEach(func(ginkgo.SpecReport) { reviewbotGuest.LeaveSpec() })
