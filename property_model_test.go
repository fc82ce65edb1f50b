package outguard_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// modelFault is the fault that the model's provider injects into one request.
type modelFault string

const (
	modelOK           modelFault = "ok"
	modelUnreachable  modelFault = "unreachable"
	modelRejects      modelFault = "422"
	modelThrottles    modelFault = "429"
	modelUnauthorized modelFault = "401"
	modelDeclines     modelFault = "decline in a 200"
	modelMalformed    modelFault = "apply, malformed 200"

	// These leave a write in doubt.
	modelFailsBefore modelFault = "503"
	modelDropsBefore modelFault = "drop"
	modelFailsAfter  modelFault = "apply, 500"
	modelDropsAfter  modelFault = "apply, drop"
	modelTruncates   modelFault = "apply, cut-off 200"
	modelRedirects   modelFault = "apply, 307"
	modelDuplicate   modelFault = "apply, 400 duplicate"
	modelAppliesLate modelFault = "504, apply later"
	modelHangs       modelFault = "hang, apply later"
	modelCancels     modelFault = "caller cancels, apply later"
)

var (
	modelConclusiveFaults = []modelFault{modelOK, modelUnreachable, modelRejects, modelThrottles, modelUnauthorized, modelDeclines, modelMalformed}
	modelInDoubtFaults    = []modelFault{
		modelFailsBefore, modelDropsBefore, modelFailsAfter, modelDropsAfter, modelTruncates,
		modelRedirects, modelDuplicate, modelAppliesLate, modelHangs, modelCancels,
	}
)

const (
	modelKeyHeader = "Idempotency-Key"
	modelTimeout   = 10 * time.Second
)

// modelAction is the provider's ledger entry for one request of a program.
type modelAction struct {
	faults       []modelFault // not yet injected
	appliedCount int
	keys         map[string]bool // true once applied, false while running
	inDoubt      bool            // an injected fault has left it in doubt
}

// modelSend is one send of a request. It is passed in the request's context.
type modelSend struct {
	request *modelRequest
	action  *modelAction
	run     *modelRun
	cancel  context.CancelFunc

	arrived, applied, inDoubt bool
}

type modelSendKey struct{}

// modelProvider is the fake provider of both systems. Each connection serves one
// request, so every request needs a dial, which an injected fault can fail.
type modelProvider struct {
	mu      sync.Mutex
	serving sync.WaitGroup
}

func (p *modelProvider) dialConn(ctx context.Context, _, _ string) (net.Conn, error) {
	send := ctx.Value(modelSendKey{}).(*modelSend)
	p.mu.Lock()
	defer p.mu.Unlock()
	injected := modelOK
	if a := send.action; len(a.faults) > 0 {
		injected, a.faults = a.faults[0], a.faults[1:]
	}
	if injected == modelUnreachable {
		return nil, errors.New("connection refused")
	}
	client, server := net.Pipe()
	p.serving.Go(func() { p.serveRequest(server, send, injected) })
	return client, nil
}

func (p *modelProvider) serveRequest(conn net.Conn, send *modelSend, injected modelFault) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(time.Millisecond))
	req, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	if _, err := io.Copy(io.Discard, req.Body); err != nil {
		return
	}
	var key string
	if send.request.Class == modelKeyedWrite {
		key = req.Header.Get(modelKeyHeader)
	}
	writeRawResponse := func(status, length int, body string) {
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d -\r\nConnection: close\r\nLocation: %s\r\nContent-Length: %d\r\n\r\n%s", status, req.URL, length, body)
	}
	writeResponse := func(status int, body string) { writeRawResponse(status, len(body), body) }
	if p.recordArrival(send, key, injected) {
		writeResponse(http.StatusConflict, "")
		return
	}

	switch injected {
	case modelOK, modelMalformed, modelFailsAfter, modelDropsAfter, modelTruncates, modelRedirects, modelDuplicate:
		p.applyWrite(send, key)
	case modelAppliesLate, modelHangs, modelCancels:
		defer p.applyWrite(send, key)
	}
	switch injected {
	case modelOK:
		writeResponse(http.StatusOK, "done")
	case modelDeclines:
		writeResponse(http.StatusOK, "declined")
	case modelMalformed:
		writeResponse(http.StatusOK, "<html>")
	case modelTruncates:
		writeRawResponse(http.StatusOK, len("done"), "do")
	case modelAppliesLate:
		writeResponse(http.StatusGatewayTimeout, "")
		time.Sleep(300 * time.Millisecond)
	case modelHangs:
		time.Sleep(modelTimeout + time.Second)
	case modelCancels:
		time.Sleep(time.Millisecond)
		send.cancel()
		time.Sleep(time.Second)
	case modelDropsBefore, modelDropsAfter:
	default:
		writeResponse(modelStatuses[injected], "")
	}
}

var modelStatuses = map[modelFault]int{
	modelRejects:      http.StatusUnprocessableEntity,
	modelThrottles:    http.StatusTooManyRequests,
	modelUnauthorized: http.StatusUnauthorized,
	modelFailsBefore:  http.StatusServiceUnavailable,
	modelFailsAfter:   http.StatusInternalServerError,
	modelRedirects:    http.StatusTemporaryRedirect,
	modelDuplicate:    http.StatusBadRequest,
}

// recordArrival records send, and reports whether an earlier request with key is still running.
func (p *modelProvider) recordArrival(send *modelSend, key string, injected modelFault) (running bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := send.action
	done, seen := a.keys[key]
	running = key != "" && seen && !done
	send.arrived = true
	send.inDoubt = running || slices.Contains(modelInDoubtFaults, injected)
	a.inDoubt = a.inDoubt || send.inDoubt
	if !seen && (injected == modelAppliesLate || injected == modelHangs || injected == modelCancels) {
		a.keys[key] = false
	}
	return running
}

func (p *modelProvider) applyWrite(send *modelSend, key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a := send.action; send.request.Class != modelRead && (key == "" || !a.keys[key]) {
		a.appliedCount++
		a.keys[key], send.applied = true, true
	}
}
