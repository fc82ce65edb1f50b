package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold"
)

type addFlags struct {
	documentFlags
	port string
}

func newAddCommand() *cobra.Command {
	var f addFlags
	cmd := &cobra.Command{
		Use:   "add NAME [DOCUMENT]",
		Short: "Add an adapter to the Go module, or operations to an adapter",
		Long: `Add copies DOCUMENT into the Go module, generates its client, and writes code that
you maintain: an adapter with its mapper and its test. It also updates go.mod,
policies.yaml and .gitignore.

If --port names a package that exists, the adapter implements its interface, with
an operation for each METHOD=OPERATION of --operations. A line marked TODO stands
for each value that cannot be matched with certainty. Without --operations, add
proposes an operation for each method and writes nothing.

Otherwise add also writes a port, with a method for each of --operations or, without
them, one method of each class.

Without DOCUMENT, it adds --operations to the existing adapter NAME. A method that
the port does not declare is added to the port too. Your edits are preserved.

Add never overwrites your code. If it fails, it rolls back every change.`,
		Example: `  outguard add stripe stripe.yaml --port payment.Gateway
  outguard add stripe stripe.yaml --port payment.Gateway --operations Pay=PostPaymentIntents
  outguard add stripe --operations "Refund=POST /v1/refunds"
  outguard add bank bank.yaml --operations "createPayment,GET /payments/{id}"`,
		Args:              f.validateArgs,
		ValidArgsFunction: completeAdd,
		RunE:              wrapRunErrors(f.runAdd),
	}
	cmd.Flags().StringVar(&f.port, "port", "", "the port, as `package`[.Interface]; a new package goes under internal/core (default NAMEport)")
	f.registerFlags(cmd)
	return cmd
}

func (f *addFlags) validateArgs(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) != 1:
		return requireArgs("NAME", "DOCUMENT")(cmd, args)
	case len(f.toParserOptions().Operations) == 0:
		return errors.New("DOCUMENT is missing; to extend an existing adapter, pass --operations")
	case f.provider != "":
		return errors.New("--provider needs a DOCUMENT; an existing adapter sets its provider in outguard.yaml")
	}
	return nil
}

func (f *addFlags) runAdd(cmd *cobra.Command, args []string) error {
	reduceGCFrequency()
	name := args[0]
	req, planChanges := scaffold.Request{Dir: ".", Name: name, Port: f.port, Options: f.toParserOptions(), Origin: detectOrigin()}, scaffold.PlanExtension
	if len(args) > 1 {
		req.Document, planChanges = args[1], scaffold.PlanAdapter
	}
	done := startProgress("generating the client")
	plan, err := planChanges(cmd.Context(), req)
	done()
	if err != nil {
		return err
	}
	if plan.IsProposal {
		return f.printProposal(cmd.OutOrStdout(), plan, args)
	}
	f.printWarnings(cmd, plan.Warnings)
	done = startProgress("waiting for the go command")
	err = runWithSignalContext(cmd.Context(), plan.ApplyChanges)
	done()
	if err != nil {
		return err
	}
	return printPlan(cmd.OutOrStdout(), plan, name)
}
