package parser

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// findSuccessRedirects sets op.SuccessRedirects: a declared 304, and the declared redirects of an
// operation that has no other result. op's class must be final.
func findSuccessRedirects(op *operation) {
	findFailure := func(status string) int {
		return slices.IndexFunc(op.Failures, func(r *model.Response) bool { return r.Status == status })
	}
	statuses := []int{http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther}
	if op.Class == model.Read { // these two ask for a write to be sent again, so it was not applied
		statuses = append(statuses, http.StatusTemporaryRedirect, http.StatusPermanentRedirect)
	}
	for _, status := range statuses {
		// A proxy sends 301 for an outdated URL, so a range is no evidence that it means an applied write.
		isInRange := findFailure("3XX") >= 0 && (op.Class == model.Read || status != http.StatusMovedPermanently)
		if !op.declaresSuccess && op.Successes[0].Content == nil && (isInRange || findFailure(strconv.Itoa(status)) >= 0) {
			op.SuccessRedirects = append(op.SuccessRedirects, status)
		}
	}
	notModifiedIndex := findFailure("304")
	if notModifiedIndex < 0 {
		return
	}
	op.SuccessRedirects = append(op.SuccessRedirects, http.StatusNotModified)
	if slices.ContainsFunc(op.Params, isConditionalHeader) { // an adapter must then expect no value
		op.Successes = append(op.Successes, op.Failures[notModifiedIndex])
		op.Failures = slices.Delete(op.Failures, notModifiedIndex, notModifiedIndex+1)
	}
}

func isConditionalHeader(p *model.Param) bool {
	return p.In == model.InHeader && (isSameName(p.In, p.WireName, "If-None-Match") || isSameName(p.In, p.WireName, "If-Modified-Since"))
}
