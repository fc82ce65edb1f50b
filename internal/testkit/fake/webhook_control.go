package fake

import (
	"errors"
	"io"
	"net/http"
)

// serveWebhookCommand queues the request's body as the object of an event, for each sender.
func (p *Provider) serveWebhookCommand(w http.ResponseWriter, r *http.Request) {
	query, senders := r.URL.Query(), p.listWebhookSenders()
	object, err := io.ReadAll(http.MaxBytesReader(w, r.Body, p.opts.MaxBody))
	if len(senders) == 0 {
		err = errors.New("the provider has no webhook URL; start it with --webhook-url")
	} else if query.Get("type") == "" {
		err = errors.New("the query parameter type is missing; set it to the event type")
	}
	for i := 0; i < len(senders) && err == nil; i++ {
		err = senders[i].SendEvent(WebhookEvent{ID: query.Get("id"), Type: query.Get("type"), Object: object})
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}
