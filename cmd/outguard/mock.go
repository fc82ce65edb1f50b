package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

type mockFlags struct {
	documentFlags
	listen string
	faults []string
	quiet  bool
	seed   uint64
	// In MiB.
	maxBody, memory uint16
	webhooks        webhookFlags
}

func newMockCommand() *cobra.Command {
	var m mockFlags
	var rules []fake.Rule
	cmd := &cobra.Command{
		Use:   "mock DOCUMENT",
		Short: "Serve a fake provider, with optional fault injection",
		Long: `Mock serves a document as a fake provider. It validates each request, responds from
the document's examples and schemas, deduplicates by idempotency key and keeps a ledger
of the writes that it applied. Reads return the resources that writes created. DOCUMENT
may also be an adapter's directory, whose outguard.yaml then applies.

A fault is a name, followed by any of operation=, after=, times=, rate=, for= and delay=.
Before the write is applied:
  refuse, reset-before, error-before, outage, throttle, redirect, unauthorized, reject
After it is applied:
  reset-after, error-after, still-running, hang, slow-body, cut-body, malformed,
  html-page, unlisted-enum, minimal-body, accepted
status= replaces the status of error-before, error-after and html-page, and
set-state,state=VALUE sets the state in the response.

Control endpoints:
  GET    /_outguard/ledger     the applied writes, as JSON; ?after=SEQ for those after SEQ
  GET    /_outguard/requests   the latest requests, as JSON
  POST   /_outguard/faults     adds the fault in the body
  DELETE /_outguard/faults     removes every fault
  POST   /_outguard/clock      advances the key expiry clock by the duration in the body, such as 25h
  POST   /_outguard/webhooks   sends the JSON object in the body as an event; ?type=TYPE, and optionally &id=ID
  POST   /_outguard/reset      clears the ledger, the keys, the resources, the requests and the faults`,
		Example: `  outguard mock stripe.yaml --provider stripe --listen :8080
  outguard mock internal/adapter/bank --fault reset-after,operation=pay,rate=0.2`,
		Args: requireArgs("DOCUMENT"),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if fake.IsAdapter(args[0]) && (m.provider != "" || m.operations != nil) {
				return errors.New("an adapter's outguard.yaml sets its provider and operations; remove the flag, or pass the document instead")
			}
			if m.maxBody == 0 || m.memory == 0 {
				return errors.New("--max-body and --memory must be at least 1")
			}
			for _, text := range m.faults {
				rule, err := fake.ParseRule(text)
				if err != nil {
					return fmt.Errorf("--fault: %w", err)
				}
				rules = append(rules, rule)
			}
			return m.webhooks.parseFlags()
		},
		RunE: wrapRunErrors(func(cmd *cobra.Command, args []string) error { return m.serveDocument(cmd, args[0], rules) }),
	}
	m.registerFlags(cmd)
	m.webhooks.registerFlags(cmd)
	flags := cmd.Flags()
	_ = flags.MarkHidden("all-warnings") // inspect shows them
	flags.StringVar(&m.listen, "listen", "127.0.0.1:4010", "the listen `address`; loopback unless it includes a host, such as 0.0.0.0:4010")
	flags.StringArrayVar(&m.faults, "fault", nil, "inject this `fault`; may be repeated")
	flags.Uint64Var(&m.seed, "seed", 0, "the random seed for the responses, and for the requests that a fault's rate selects")
	flags.BoolVar(&m.quiet, "quiet", false, "do not log each request")
	flags.Uint16Var(&m.maxBody, "max-body", fake.DefaultMaxBody>>20, "the maximum request body size, in `MiB`")
	flags.Uint16Var(&m.memory, "memory", fake.DefaultMemory>>20, "the `MiB` of writes and keys to keep before the oldest are evicted")
	return cmd
}

func (m *mockFlags) serveDocument(cmd *cobra.Command, path string, rules []fake.Rule) error {
	doc, err := fake.Load(path, m.toParserOptions())
	if err != nil {
		return err
	}
	opts := fake.Options{Seed: m.seed, PreferSuccess: true, MaxBody: int64(m.maxBody) << 20, Memory: int64(m.memory) << 20}
	if !m.quiet {
		logger := log.New(cmd.ErrOrStderr(), "", log.Ltime|log.Lmicroseconds)
		opts.Observe = func(x fake.Exchange) { logger.Print(x.Request) }
	}
	provider := fake.New(doc, opts)
	if err := provider.Inject(rules...); err != nil {
		return fmt.Errorf("--fault: %w", err)
	}
	if err := m.webhooks.startSender(cmd, provider, m.quiet); err != nil {
		return err
	}
	return runWithSignalContext(cmd.Context(), func(ctx context.Context) error {
		server, err := fake.Listen(provider, defaultToLoopback(m.listen))
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		noun := "operations"
		if len(doc.Operations) == 1 {
			noun = "operation"
		}
		fmt.Fprintf(cmd.OutOrStdout(), "serving %d %s at http://%s\n", len(doc.Operations), noun, server.Addr())
		select {
		case <-ctx.Done():
		case <-server.Done():
		}
		return server.Close()
	})
}

// defaultToLoopback adds the host 127.0.0.1 to an address that is only a port.
func defaultToLoopback(addr string) string {
	if !strings.Contains(addr, ":") || strings.LastIndex(addr, ":") == 0 {
		return net.JoinHostPort("127.0.0.1", strings.TrimPrefix(addr, ":"))
	}
	return addr
}
