// Corpus runs Outguard on every OpenAPI document in a directory, and verifies the
// result with an independent parser and validator.
//
// For each document it generates the client with the outguard command, builds and vets
// it, and counts its methods. It then calls each method against a loopback server and
// validates the request with kin-openapi, serves each response example and compares it
// with the decoded value, and makes the client decode the fake provider's responses.
// Last, it scaffolds an adapter, and compares what that sends before and after `outguard prune`.
//
// It exits with status 1 if it finds a defect in Outguard. Vendor errors and skipped
// checks are counted by reason.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"
)

type options struct {
	dir       string
	only      *regexp.Regexp
	buildOnly bool
	pruneOnly bool
	verbose   bool
}

func main() {
	o := options{only: regexp.MustCompile("")}
	flag.TextVar(o.only, "only", o.only, "a regular `expression` that selects documents by path")
	flag.BoolVar(&o.buildOnly, "build-only", false, "only generate, build, vet and count the methods")
	flag.BoolVar(&o.pruneOnly, "prune-only", false, "only scaffold, prune and test an adapter")
	flag.BoolVar(&o.verbose, "v", false, "also list vendor errors and skipped checks")
	flag.Parse()
	if o.dir = flag.Arg(0); flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: make corpus DIR=directory [CORPUSFLAGS=-h]")
		os.Exit(2)
	}
	if err := checkCorpus(os.Stdout, o); err != nil {
		fmt.Fprintln(os.Stderr, "corpus:", err)
		os.Exit(1)
	}
}

func checkCorpus(w io.Writer, o options) error {
	names, err := findDocuments(o.dir, o.only)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return errors.New(o.dir + " contains no OpenAPI document to check")
	}
	tools, err := newToolchain()
	if err != nil {
		return err
	}
	defer tools.removeBinaries()

	table := newTable(w, names, o)
	for _, name := range names {
		start, r := time.Now(), &row{name: name}
		if err := checkDocument(tools, o, r); err != nil {
			r.addResult(stageBuild, "", newDefect("the check was aborted", err.Error()))
		}
		table.addDocument(r, time.Since(start))
	}
	return table.printSummary()
}

// checkDocument runs all checks on the document r.name, and records the results in r.
func checkDocument(tools *toolchain, o options, r *row) error {
	src, err := openSource(o.dir, r.name)
	if err != nil {
		return err
	}
	if r.operations = len(src.operations); !o.pruneOnly {
		err = checkFullClient(tools, o, src, r)
	}
	if err == nil && !o.buildOnly && r.operations > 0 {
		if err := checkPrunedScaffold(tools, src.path, r); err != nil {
			r.addResult(stagePrune, "", newDefect("the scaffold fails", err.Error()))
		}
	}
	return err
}

func checkFullClient(tools *toolchain, o options, src *source, r *row) error {
	pkg, err := tools.generateClient(src.path)
	defer pkg.removeFiles()
	if err != nil {
		return err
	}
	if r.methods, err = pkg.countMethods(); err != nil {
		return err
	}
	if err := pkg.buildAndVet(); err != nil {
		return err
	}
	if r.methods != r.operations {
		return fmt.Errorf("the client has %d methods for %d operations", r.methods, r.operations)
	}
	if r.built = true; o.buildOnly || r.operations == 0 {
		return nil
	}
	return checkClient(src, pkg, r)
}
