package demo

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/checkout/internal/app"
	"example.com/checkout/internal/banksim"
)

// session is a client of a running service that records each call.
type session struct {
	origin     string
	gateway    string // "sber", "orbit" or "any"
	banks      banksim.Banks
	bank       *banksim.Bank
	secondBank *banksim.Bank // that the gateway "any" fails over to, or nil
	url        string
	async      bool // sends Prefer: respond-async
	steps      []step
	err        error // joins the errors of the calls that got no response
}

// step is one call to the service.
type step struct {
	label        string
	bankRequests []banksim.Request // the requests that the bank received during the call
	response     response
	event        string // the type of the event, if the call is a bank's webhook
}

// response is the service's response: a payment or a problem document.
type response struct {
	status     int
	retryAfter time.Duration
	properties map[string]jsontext.Value
}

// getProperty returns a property as text, or "" if it is absent.
func (r response) getProperty(property string) string {
	return strings.Trim(string(r.properties[property]), `"`)
}

// runScenario starts the banks and the service, and runs script against one bank, or "any".
func runScenario(policies, bank string, script func(*session)) (*session, error) {
	banks, err := banksim.Start()
	if err != nil {
		return nil, err
	}
	defer banks.Close()
	dir, err := os.MkdirTemp("", "checkout-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	service, err := app.New(ctx, policies, filepath.Join(dir, "checkout.db"))
	if err != nil {
		return nil, err
	}
	defer service.Queue.Close()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	stopped := make(chan error, 2)
	go func() { stopped <- service.Queue.Run(ctx) }()
	go func() { stopped <- app.Serve(ctx, l, service) }()

	s := &session{
		origin: "http://" + l.Addr().String(), gateway: bank, banks: banks,
		bank: map[string]*banksim.Bank{"sber": banks.Sber, "orbit": banks.Orbit}[bank],
	}
	s.url = s.origin + "/" + bank + "/payments"
	if bank == "any" {
		s.bank, s.secondBank = banks.Orbit, banks.Sber
	}
	script(s)
	http.DefaultClient.CloseIdleConnections() // otherwise shutdown waits for a connection that was never used
	stop()
	return s, errors.Join(s.err, <-stopped, <-stopped)
}

// payOrder derives the idempotency key from order, so a repeated call sends the same key.
func (s *session) payOrder(order string, amount int64) response {
	body := fmt.Sprintf(`{"orderId":%q,"amount":%d,"currency":"RUB"}`, order, amount)
	return s.recordCall("pay "+order, http.MethodPost, "", "key-"+order, body)
}

func (s *session) getStatus(id string) {
	s.recordCall("get "+id, http.MethodGet, "/"+id, "", "")
}

func (s *session) refundPayment(id string, amount int64) {
	body := fmt.Sprintf(`{"amount":%d,"currency":"RUB"}`, amount)
	s.recordCall("refund "+id, http.MethodPost, "/"+id+"/refunds", "refund-"+id, body)
}

// receiveWebhooks makes Orbit deliver its events to the service.
func (s *session) receiveWebhooks() {
	for _, delivery := range s.banks.SendWebhooks(s.origin + "/webhooks/orbit") {
		s.steps = append(s.steps, step{label: "webhook", event: delivery.EventType, response: response{status: delivery.Status}})
	}
}

// pollTicket polls the status URL of a 202 response until the status is not 202.
func (s *session) pollTicket(accepted response) {
	listRequests, resp := s.watchBankRequests(), accepted
	for start := time.Now(); resp.status == http.StatusAccepted && s.err == nil && time.Since(start) < time.Minute; {
		time.Sleep(50 * time.Millisecond)
		resp, s.err = s.sendRequest(http.MethodGet, s.origin+accepted.getProperty("statusUrl"), "", "")
	}
	s.steps = append(s.steps, step{label: "poll ticket", bankRequests: listRequests(), response: resp})
}

// watchBankRequests returns a function that lists the requests that the banks have received since this call.
func (s *session) watchBankRequests() func() []banksim.Request {
	firstSequence := s.bank.GetLastSequence()
	if s.secondBank == nil {
		return func() []banksim.Request { return s.bank.ListRequestsAfter(firstSequence) }
	}
	secondSequence := s.secondBank.GetLastSequence()
	return func() (requests []banksim.Request) {
		for i, bank := range []*banksim.Bank{s.bank, s.secondBank} {
			for _, r := range bank.ListRequestsAfter([]int{firstSequence, secondSequence}[i]) {
				r.Line = bank.Name + ": " + r.Line
				requests = append(requests, r)
			}
		}
		return requests
	}
}

func (s *session) recordCall(label, method, path, key, body string) response {
	listRequests := s.watchBankRequests()
	resp, err := s.sendRequest(method, s.url+path, key, body)
	s.err = errors.Join(s.err, err)
	s.steps = append(s.steps, step{label: label, bankRequests: listRequests(), response: resp})
	return resp
}

func (s *session) sendRequest(method, url, key, body string) (response, error) {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	if key != "" {
		req.Header.Set("Idempotency-Key", key)
	}
	if s.async {
		req.Header.Set("Prefer", "respond-async")
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // 0 if there is none
	r := response{status: resp.StatusCode, retryAfter: time.Duration(seconds) * time.Second}
	if err := json.UnmarshalDecode(jsontext.NewDecoder(resp.Body), &r.properties); err != nil && !errors.Is(err, io.EOF) {
		return response{}, err
	}
	return r, nil
}
