//go:build operate

package operate

import (
	"fmt"
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestStatusPageShowsOutageAndRecovery(t *testing.T) {
	s := startService(t)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	console := chromedp.Console(ctx)

	// The page is loaded once, so it must fetch every later update itself.
	requireNoError(t, chromedp.Do(ctx, chromedp.Navigate(s.opsURL+"/status")))
	waitForValue := func(expr, expected string) {
		t.Helper()
		waitUntil(t, func() error {
			actual, err := chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf(`{
				const orbit = (selector) => document.querySelector("[data-system=orbit] " + selector);
				String(%s);
			}`, expr)))
			if err != nil {
				return err
			}
			return checkEqual(actual, expected)
		})
	}
	const state = `orbit(".state").textContent`
	getReadinessStatus := func() int { return s.sendRequest(http.MethodGet, s.opsURL+"/ready/orbit", "", "") }

	requireNoError(t, checkEqual(s.sendPayment("k"), http.StatusCreated))
	waitForValue(`orbit(".key.completed").textContent`, "1 completed")
	waitForValue(state, "Breaker closed")
	waitForValue(`getComputedStyle(orbit(".body")).display`, "grid") // the Content-Security-Policy allows the stylesheet
	waitForValue(`orbit("#settings-orbit").open = true`, "true")

	s.causeOutage("in-doubt-")
	waitForValue(state, "Breaker open")
	waitForValue(`orbit("path.failed").getBBox().height > 0`, "true")
	waitForValue(`/POST .charges\s+in-doubt-2\s+3\s/.test(orbit(".doubt").innerText)`, "true")
	waitForValue(`document.querySelector("[data-system=sber] .state").textContent`, "Breaker closed")
	requireNoError(t, checkEqual(getReadinessStatus(), http.StatusServiceUnavailable))

	s.writePolicies(t, "soon")
	requireNoError(t, s.Signal(syscall.SIGHUP))
	s.waitForLog(`policies are unchanged.*policies.yaml:\d+`)
	s.writePolicies(t, "1ms")
	requireNoError(t, s.Signal(syscall.SIGHUP))
	waitForValue(state, "Breaker half open")
	waitForValue(`/breaker.open_for\s+1ms/.test(orbit("#settings-orbit").innerText)`, "true") // the settings section is still expanded
	requireNoError(t, checkEqual(getReadinessStatus(), http.StatusOK))

	s.sendRequest(http.MethodDelete, s.orbitURL+"/_outguard/faults", "", "")
	requireNoError(t, checkEqual(s.sendPayment("k"), http.StatusCreated))
	waitForValue(state, "Breaker closed")

	waitForValue(`console.log("the end")`, "undefined")
	for message, err := range console {
		if requireNoError(t, err); message.Text == "the end" {
			break
		}
		t.Errorf("unexpected browser console message: %v", message)
	}
	requireNoError(t, s.Kill())
	waitForValue(`document.getElementById("stale").hidden`, "false")
}
