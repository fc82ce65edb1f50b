package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

const (
	webhookSecretVariable = "OUTGUARD_WEBHOOK_SECRET"
	mockWebhookAttempts   = 10 // about 40s, in which the receiver can restart
)

// webhookFlags are the flags with which mock sends webhooks.
type webhookFlags struct {
	config         fake.WebhookConfig
	events, faults []string

	typesByOperation map[string][]string
}

func (w *webhookFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&w.config.URL, "webhook-url", "", "send webhooks to this `URL`, signed with the secret in $"+webhookSecretVariable)
	flags.StringVar(&w.config.Provider, "webhook-provider", "", "the `name` of the webhook scheme, if it is not the provider's")
	flags.StringArrayVar(&w.events, "webhook", nil, "send an event after each applied write, as `OPERATION=TYPE`; may be repeated")
	flags.StringArrayVar(&w.faults, "webhook-fault", nil, "inject this `fault`: duplicate, reorder, early or drop, with an optional ,rate=0.2; may be repeated")
	flags.DurationVar(&w.config.Delay, "webhook-delay", fake.DefaultWebhookDelay, "the `duration` from a write to its webhooks")
}

// parseFlags checks the flags, and parses --webhook and --webhook-fault.
func (w *webhookFlags) parseFlags() error {
	if w.config.URL == "" && (w.events != nil || w.faults != nil || w.config.Provider != "") {
		return errors.New("--webhook, --webhook-fault and --webhook-provider require --webhook-url")
	}
	w.typesByOperation = map[string][]string{}
	for _, text := range w.events {
		operation, eventType, _ := strings.CutLast(text, "=")
		if operation == "" || eventType == "" {
			return fmt.Errorf("--webhook: %q is not OPERATION=TYPE, such as createCharge=charge.succeeded", text)
		}
		w.typesByOperation[operation] = append(w.typesByOperation[operation], eventType)
	}
	rates := map[string]*float64{"duplicate": &w.config.DuplicateRate, "reorder": &w.config.ReorderRate, "early": &w.config.EarlyRate, "drop": &w.config.DropRate}
	for _, text := range w.faults {
		name, rateText, _ := strings.Cut(text, ",rate=")
		rate, err := strconv.ParseFloat(cmp.Or(rateText, "1"), 64)
		if err != nil || rates[name] == nil {
			return fmt.Errorf("--webhook-fault: %q is not duplicate, reorder, early or drop, optionally with a rate, as in drop,rate=0.2", text)
		}
		*rates[name] = rate
	}
	return nil
}

// startSender makes provider send webhooks, if --webhook-url is set.
func (w *webhookFlags) startSender(cmd *cobra.Command, provider *fake.Provider, isQuiet bool) error {
	if w.config.URL == "" {
		return nil
	}
	var logDelivery func(fake.WebhookDelivery)
	if !isQuiet {
		logger := log.New(cmd.ErrOrStderr(), "", log.Ltime|log.Lmicroseconds)
		logDelivery = func(delivery fake.WebhookDelivery) { logger.Print(delivery) }
	}
	w.config.Secret, w.config.MaxAttempts = os.Getenv(webhookSecretVariable), mockWebhookAttempts
	sender, err := provider.StartWebhooks(w.config, logDelivery)
	if err != nil {
		return fmt.Errorf("%w; check the --webhook flags and $%s", err, webhookSecretVariable)
	}
	for operation, eventTypes := range w.typesByOperation {
		if err := sender.SendAfterWrite(operation, eventTypes...); err != nil {
			return fmt.Errorf("--webhook: %w", err)
		}
	}
	return nil
}
